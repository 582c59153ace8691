package parser

import (
	"crypto/rand"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
)

// Format returns SQL that parses to the tree of a statement.
//
// The library leaves out parentheses that some operators need, which changes the
// meaning. So each compound operand is printed as the argument of a function with
// a name that cannot occur, and the name is then cut out.
func Format(tree *pg.Node) (string, error) {
	tree = proto.Clone(tree).(*pg.Node)
	marker := "p" + strings.ToLower(rand.Text())
	Walk(tree, func(message proto.Message) {
		for _, operand := range looseOperands(message) {
			operand.Node = pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode(marker)}, []*pg.Node{{Node: operand.Node}}, -1).Node
		}
	})
	// Deparse wants the version that only a parse result has.
	result, err := pg.Parse("")
	if err != nil {
		return "", err
	}
	result.Stmts = []*pg.RawStmt{{Stmt: tree}}
	sql, err := pg.Deparse(result)
	return strings.ReplaceAll(sql, marker, ""), err
}

// looseOperands returns those of an expression's operands that need parentheses.
func looseOperands(parent proto.Message) (loose []*pg.Node) {
	var operands []*pg.Node
	switch n := parent.(type) {
	case *pg.A_Indirection:
		if n.Arg.GetColumnRef() == nil && n.Arg.GetParamRef() == nil {
			return []*pg.Node{n.Arg}
		}
	case *pg.A_Expr:
		operands = append([]*pg.Node{n.Lexpr, n.Rexpr}, n.Rexpr.GetList().GetItems()...)
	case *pg.NullTest:
		operands = []*pg.Node{n.Arg}
	case *pg.BooleanTest:
		operands = []*pg.Node{n.Arg}
	case *pg.TypeCast:
		operands = []*pg.Node{n.Arg}
	case *pg.CollateClause:
		operands = []*pg.Node{n.Arg}
	case *pg.SubLink:
		operands = []*pg.Node{n.Testexpr}
	case *pg.FuncCall:
		if n.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX {
			operands = n.Args
		}
	}
	for _, operand := range operands {
		if isCompound(operand) {
			loose = append(loose, operand)
		}
	}
	return loose
}

// isCompound reports whether an expression may be written with an operator outermost.
func isCompound(node *pg.Node) bool {
	switch n := node.GetNode().(type) {
	case *pg.Node_AExpr, *pg.Node_BoolExpr, *pg.Node_NullTest, *pg.Node_BooleanTest, *pg.Node_CollateClause:
		return true
	case *pg.Node_SubLink:
		return n.SubLink.Testexpr != nil
	case *pg.Node_FuncCall:
		return n.FuncCall.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX
	case *pg.Node_AConst:
		return n.AConst.GetIval().GetIval() < 0 || strings.HasPrefix(n.AConst.GetFval().GetFval(), "-")
	}
	return false
}
