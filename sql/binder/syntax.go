package binder

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/parser"
)

// identifiers returns the strings of a list of names.
func identifiers(nodes []*pg.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.GetString_().GetSval()
	}
	return names
}

func lastName(nodes []*pg.Node) (name string) {
	for _, node := range nodes {
		if s := node.GetString_(); s != nil {
			name = s.Sval
		}
	}
	return name
}

func calledName(n *pg.FuncCall) string { return n.Funcname[len(n.Funcname)-1].GetString_().Sval }

func isStar(nodes []*pg.Node) bool { return len(nodes) > 0 && nodes[len(nodes)-1].GetAStar() != nil }

// constantText returns a number or a string as it was written.
func constantText(n *pg.A_Const) (string, bool) {
	switch v := n.GetVal().(type) {
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(v.Ival.Ival)), true
	case *pg.A_Const_Fval:
		return v.Fval.Fval, true
	case *pg.A_Const_Sval:
		return v.Sval.Sval, true
	}
	return "", false
}

func cascades(behavior pg.DropBehavior) bool { return behavior == pg.DropBehavior_DROP_CASCADE }

// nullsFirst says where a key's NULLs go: by default, they are the greatest values.
func nullsFirst(written pg.SortByNulls, descending bool) bool {
	return written == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && written != pg.SortByNulls_SORTBY_NULLS_LAST
}

func columnNode(name string, at int32) *pg.Node {
	return pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(name)}, at)
}

// selectNode returns a query with a select list and, if any, items of FROM.
func selectNode(targets []*pg.Node, from ...*pg.Node) *pg.Node {
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: &pg.SelectStmt{TargetList: targets, FromClause: from, Op: pg.SetOperation_SETOP_NONE}}}
}

// formatSelect returns the text of a query that selects just an expression.
func formatSelect(node *pg.Node) (string, error) {
	return parser.Format(selectNode([]*pg.Node{pg.MakeResTargetNodeWithVal(node, nowhere)}))
}

// selected undoes formatSelect, once its text is parsed.
func selected(query *pg.Node) *pg.Node { return query.GetSelectStmt().TargetList[0].GetResTarget().Val }

// storedQuery parses a query that the catalog holds, or that was printed from there.
func (b *binder) storedQuery(sql string) *pg.Node {
	statements, err := parser.Parse(sql)
	b.must(err)
	return statements[0].Tree
}

// format is the inverse of storedQuery.
func (b *binder) format(query *pg.Node) string {
	sql, err := parser.Format(query)
	b.must(err)
	return sql
}
