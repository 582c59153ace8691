// Package parser turns SQL text into syntax trees with PostgreSQL's own grammar.
//
// The grammar runs in C, which trusts its input, so Parse first refuses what
// would cut the text short or overflow the stack. Only the binder reads the
// trees; everyone else treats a Statement as opaque.
//
// Start with Parse.
package parser

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"

	"dowse/sql/sqlerr"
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

// Parse returns the statements of sql, which may be none.
func Parse(sql string) ([]Statement, error) {
	if err := checkEncoding(sql); err != nil {
		return nil, err
	}
	result := parseWithoutLists(sql)
	if result == nil {
		var err error
		if result, err = parseTree(sql); err != nil {
			return nil, err
		}
	}
	statements := make([]Statement, len(result.Stmts))
	for i, raw := range result.Stmts {
		text := sql[raw.StmtLocation:]
		if raw.StmtLen > 0 {
			text = text[:raw.StmtLen]
		}
		statements[i] = Statement{Text: strings.TrimSpace(text), Source: sql, Tree: raw.Stmt}
	}
	return statements, nil
}

func parseTree(sql string) (*pg.ParseResult, error) {
	if err := checkDepth(sql); err != nil {
		return nil, err
	}
	result, err := pg.Parse(sql)
	if err != nil {
		return nil, translate(err)
	}
	return result, nil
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

// Position turns a location in Tree into an error's position, 0 if it has none.
func (s Statement) Position(location int32) int {
	if location < 0 || int(location) > len(s.Source) {
		return 0
	}
	return utf8.RuneCountInString(s.Source[:location]) + 1
}

func checkEncoding(sql string) error {
	if utf8.ValidString(sql) && strings.IndexByte(sql, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(sql)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, sql[0])
		}
		sql = sql[size:]
	}
}

// translate gives the grammar's error the SQLSTATE that the library drops.
func translate(err error) error {
	failure, ok := errors.AsType[*pgparser.Error](err)
	if !ok {
		// Decoding the tree fails only when it nests past protobuf's limit.
		return tooDeep()
	}
	code := sqlerr.SyntaxError
	switch message := failure.Message; {
	case strings.HasPrefix(message, "syntax error"):
	case strings.HasPrefix(message, "memory exhausted"):
		return tooDeep()
	case strings.HasPrefix(message, "invalid byte sequence"):
		code = sqlerr.CharacterNotInRepertoire
	case strings.HasPrefix(message, "frame start"), strings.HasPrefix(message, "frame end"):
		code = sqlerr.WindowingError
	case strings.HasPrefix(message, "precision for type"):
		code = sqlerr.InvalidParameterValue
	case strings.Contains(message, "not yet implemented"), strings.Contains(message, "no longer supported"):
		code = sqlerr.FeatureNotSupported
	}
	return &sqlerr.Error{Code: code, Message: failure.Message, Position: failure.Cursorpos}
}
