package bound

import "dowse/sql/expr"

// Parts returns a node's own inputs and expressions.
func Parts(n Node) (inputs []Node, exprs []*expr.Expr) {
	n.Map(Mapper{
		MapInput: func(input Node) Node {
			inputs = append(inputs, input)
			return input
		},
		MapExpr: func(e *expr.Expr) *expr.Expr {
			exprs = append(exprs, e)
			return e
		},
	})
	return inputs, exprs
}

// Walk visits every node and every expression node of a tree, subqueries
// included. Either function may be nil.
func Walk(root Node, visitNode func(Node), visitExpr func(*expr.Expr)) {
	if visitNode != nil {
		visitNode(root)
	}
	inputs, exprs := Parts(root)
	for _, input := range inputs {
		Walk(input, visitNode, visitExpr)
	}
	for _, e := range exprs {
		WalkExpr(e, visitNode, visitExpr)
	}
}

// WalkExpr is Walk from an expression.
func WalkExpr(root *expr.Expr, visitNode func(Node), visitExpr func(*expr.Expr)) {
	root.Walk(func(e *expr.Expr) {
		if visitExpr != nil {
			visitExpr(e)
		}
		if e.Query != nil {
			Walk(e.Query.(Node), visitNode, visitExpr)
		}
	})
}

// MapQueries returns e with each of its outermost subqueries replaced.
func MapQueries(e *expr.Expr, replace func(Node) Node) *expr.Expr {
	return e.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Query == nil {
			return e
		}
		mapped := *e
		mapped.Query = replace(e.Query.(Node))
		return &mapped
	})
}

// MapBelow returns n with its inputs and its subqueries replaced.
func MapBelow(n Node, replace func(Node) Node) Node {
	return n.Map(Mapper{MapInput: replace, MapExpr: func(e *expr.Expr) *expr.Expr { return MapQueries(e, replace) }})
}

// Rewrite replaces each node of a tree, leaves first and subqueries included,
// by what replace returns for it.
func Rewrite(root Node, replace func(Node) Node) Node {
	return replace(MapBelow(root, func(n Node) Node { return Rewrite(n, replace) }))
}

// Writes reports whether a tree changes data.
func Writes(root Node) bool {
	found := false
	Walk(root, func(n Node) {
		switch n.(type) {
		case *Insert, *Update, *Delete:
			found = true
		}
	}, nil)
	return found
}
