package parser

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// CreatesTemporary reports whether s creates a relation in the connection's
// temporary schema, which must then exist before s is bound.
func (s Statement) CreatesTemporary() bool {
	relation := cmp.Or[*pg.RangeVar](
		s.Tree.GetCreateStmt().GetRelation(),
		s.Tree.GetCreateTableAsStmt().GetInto().GetRel(),
		s.Tree.GetSelectStmt().GetIntoClause().GetRel(),
		s.Tree.GetViewStmt().GetView(),
		s.Tree.GetCreateSeqStmt().GetSequence())
	return relation.GetRelpersistence() == "t" || relation.GetSchemaname() == "pg_temp"
}
