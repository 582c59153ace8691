package parser

import (
	"cmp"
	"slices"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Statement is one parsed statement. It is immutable, so it may be cached,
// shared and bound many times.
type Statement struct {
	// Text is the statement alone, without its semicolon.
	Text string
	// Source is all the text that was parsed. Tree's locations are offsets into it.
	Source string
	Tree   *pg.Node
}

// Prepared returns the statement that s, a PREPARE, prepares. Its Text is s's.
func (s Statement) Prepared() Statement {
	s.Tree = s.Tree.GetPrepareStmt().GetQuery()
	return s
}

// EndsFailure reports whether s may run in a failed transaction, as COMMIT and
// ROLLBACK may. Such a statement binds without a catalog.
func (s Statement) EndsFailure() bool {
	switch s.Tree.GetTransactionStmt().GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK,
		pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return true
	}
	return false
}

// HoldsPassword reports whether the text of s may have a password in it, and so
// must not be shown or logged.
func (s Statement) HoldsPassword() bool {
	return s.Tree.GetCreateRoleStmt() != nil || s.Tree.GetAlterRoleStmt() != nil
}

// CreatesTemporary reports whether s creates something in the connection's
// temporary schema, which must then exist before s is bound.
func (s Statement) CreatesTemporary() bool {
	if name := s.Tree.GetCreateEnumStmt().GetTypeName(); len(name) > 1 {
		return name[len(name)-2].GetString_().Sval == "pg_temp"
	}
	relation := cmp.Or[*pg.RangeVar](
		s.Tree.GetCreateStmt().GetRelation(),
		s.Tree.GetCreateTableAsStmt().GetInto().GetRel(),
		Leftmost(s.Tree.GetSelectStmt()).GetIntoClause().GetRel(),
		s.Tree.GetViewStmt().GetView(),
		s.Tree.GetCreateSeqStmt().GetSequence())
	return relation.GetRelpersistence() == "t" || relation.GetSchemaname() == "pg_temp"
}

// LastButOne returns the token before the last of a statement that has two or more.
func (s Statement) LastButOne() pg.Token {
	scanned, _ := pg.Scan(s.Text) // it has been parsed
	tokens := slices.DeleteFunc(scanned.Tokens, isComment)
	return tokens[len(tokens)-2].Token
}

func isComment(token *pg.ScanToken) bool {
	return token.Token == pg.Token_SQL_COMMENT || token.Token == pg.Token_C_COMMENT
}

// Position turns a location in Tree into an error's position, 0 if it has none.
func (s Statement) Position(location int32) int {
	if location < 0 || int(location) > len(s.Source) {
		return 0
	}
	return utf8.RuneCountInString(s.Source[:location]) + 1
}
