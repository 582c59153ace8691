package mysqldump

import (
	"slices"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

const anyValue = "any_value"

// looseColumns puts any_value around the columns of a grouped query that are neither
// grouped nor aggregated. MySQL takes those from any row of the group, and PostgreSQL refuses them.
type looseColumns struct {
	grouped []*ast.ColumnName
	// aliases are the names in the select list, once that has been visited.
	aliases []string
}

func aggregateLooseColumns(query *ast.SelectStmt) {
	v, positions := &looseColumns{}, map[int]bool{}
	for _, item := range query.GroupBy.Items {
		switch key := item.Expr.(type) {
		case *ast.ColumnNameExpr:
			v.grouped = append(v.grouped, key.Name)
		case *ast.PositionExpr:
			positions[key.N] = true
		}
	}
	var aliases []string
	for i, field := range query.Fields.Fields {
		if column, bare := field.Expr.(*ast.ColumnNameExpr); bare && field.AsName.L == "" {
			field.AsName = column.Name.Name
		}
		aliases = append(aliases, field.AsName.L)
		if !positions[i+1] && !slices.ContainsFunc(v.grouped, func(key *ast.ColumnName) bool { return key.Table.L == "" && key.Name.L == field.AsName.L }) {
			field.Accept(v)
		}
	}
	if query.Having != nil {
		query.Having.Accept(v)
	}
	if v.aliases = aliases; query.OrderBy != nil {
		query.OrderBy.Accept(v)
	}
}

func (v *looseColumns) Enter(node ast.Node) (_ ast.Node, skip bool) {
	switch n := node.(type) {
	case *ast.AggregateFuncExpr, *ast.SubqueryExpr:
		return node, true
	case *ast.FuncCallExpr:
		return node, n.FnName.L == anyValue
	}
	return node, false
}

func (v *looseColumns) Leave(node ast.Node) (ast.Node, bool) {
	column, ok := node.(*ast.ColumnNameExpr)
	if !ok {
		return node, true
	}
	table, name := column.Name.Table.L, column.Name.Name.L
	if table == "" && slices.Contains(v.aliases, name) || slices.ContainsFunc(v.grouped, func(key *ast.ColumnName) bool {
		return key.Name.L == name && (key.Table.L == table || key.Table.L == "" || table == "")
	}) {
		return node, true
	}
	return &ast.FuncCallExpr{FnName: ast.NewCIStr(anyValue), Args: []ast.ExprNode{column}}, true
}
