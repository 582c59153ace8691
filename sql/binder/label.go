package binder

import (
	"strings"

	"dowse/sql/parser"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// anonymous names a result column that nothing else does.
const anonymous = "?column?"

// columnName returns the name that Postgres gives an expression's result column.
func columnName(node *pg.Node) string {
	if name, _ := nameOf(node); name != "" {
		return name
	}
	return anonymous
}

// nameOf returns an expression's name, if any, and whether that is a real name,
// which a cast or a CASE around it keeps.
func nameOf(node *pg.Node) (name string, strong bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastName(n.ColumnRef.Fields), true
	case *pg.Node_AIndirection:
		if name := lastName(n.AIndirection.Indirection); name != "" {
			return name, true
		}
		return nameOf(n.AIndirection.Arg)
	case *pg.Node_FuncCall:
		return calledName(n.FuncCall), true
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_TypeCast:
		return nameOr(n.TypeCast.Arg, lastName(n.TypeCast.TypeName.Names))
	case *pg.Node_CaseExpr:
		return nameOr(n.CaseExpr.Defresult, "case")
	case *pg.Node_CollateClause:
		return nameOf(n.CollateClause.Arg)
	case *pg.Node_SubLink:
		name := subLinkName(n.SubLink)
		return name, name != ""
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_")), true
	case *pg.Node_SqlvalueFunction:
		return valueFunctionName(n.SqlvalueFunction), true
	}
	return "", false
}

func nameOr(node *pg.Node, fallback string) (string, bool) {
	if name, strong := nameOf(node); strong {
		return name, true
	}
	return fallback, false
}

func subLinkName(n *pg.SubLink) string {
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case pg.SubLinkType_EXPR_SUBLINK:
		if names := resultNames(n.Subselect.GetSelectStmt()); len(names) > 0 {
			return names[0]
		}
	}
	return ""
}

// resultNames returns the names of a query's columns, as far as its text shows them.
func resultNames(n *pg.SelectStmt) []string {
	if n = parser.Leftmost(n); n.ValuesLists != nil {
		return []string{"column1"}
	}
	names := make([]string, len(n.TargetList))
	for i, node := range n.TargetList {
		if names[i] = node.GetResTarget().Name; names[i] == "" {
			names[i] = columnName(node.GetResTarget().Val)
		}
	}
	return names
}
