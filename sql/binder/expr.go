package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// expr binds a scalar expression in the current clause. A string literal, NULL or
// a parameter may come back with the type unknown, for its context to convert.
func (b *binder) expr(node *pg.Node) *expr.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		return b.columnRef(n.ColumnRef)
	case *pg.Node_AConst:
		return b.place(b.literal(n.AConst), n.AConst.Location)
	case *pg.Node_ParamRef:
		return b.place(b.param(n.ParamRef), n.ParamRef.Location)
	case *pg.Node_AExpr:
		return b.place(b.operation(n.AExpr), n.AExpr.Location)
	case *pg.Node_BoolExpr:
		return b.place(b.connective(n.BoolExpr), n.BoolExpr.Location)
	case *pg.Node_FuncCall:
		return b.place(b.funcCall(n.FuncCall), n.FuncCall.Location)
	case *pg.Node_TypeCast:
		return b.place(b.typeCast(n.TypeCast), castStart(n.TypeCast))
	case *pg.Node_SubLink:
		return b.place(b.subLink(n.SubLink), n.SubLink.Location)
	case *pg.Node_NullTest:
		return b.nullTest(b.expr(n.NullTest.Arg), n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest)
	case *pg.Node_CaseExpr:
		return b.place(b.caseExpr(n.CaseExpr), n.CaseExpr.Location)
	case *pg.Node_CoalesceExpr:
		return b.place(b.coalesce(n.CoalesceExpr), n.CoalesceExpr.Location)
	case *pg.Node_MinMaxExpr:
		return b.place(b.extreme(n.MinMaxExpr), n.MinMaxExpr.Location)
	case *pg.Node_AArrayExpr:
		return b.arrayConstructor(n.AArrayExpr, nil)
	case *pg.Node_AIndirection:
		return b.indirection(n.AIndirection.Arg, n.AIndirection.Indirection)
	case *pg.Node_RowExpr:
		return b.place(b.rowConstructor(b.rowItems(n.RowExpr)), n.RowExpr.Location)
	case *pg.Node_CollateClause:
		return b.collate(n.CollateClause)
	case *pg.Node_SqlvalueFunction:
		return b.place(b.valueFunction(n.SqlvalueFunction), n.SqlvalueFunction.Location)
	case *pg.Node_GroupingFunc:
		return b.groupingFunction(n.GroupingFunc)
	case *pg.Node_SetToDefault:
		panic(b.errorAt(n.SetToDefault.Location, sqlerr.SyntaxError, "DEFAULT is not allowed in this context"))
	}
	panic(b.unsupported(nowhere, "%s", describe(node)))
}

func (b *binder) exprs(nodes []*pg.Node) []*expr.Expr {
	exprs := make([]*expr.Expr, len(nodes))
	for i, node := range nodes {
		exprs[i] = b.expr(node)
	}
	return exprs
}

// inClause makes c the current clause until the returned function is called.
func (b *binder) inClause(c clause) (restore func()) {
	l, outer := b.level, b.level.clause
	l.clause = c
	return func() { l.clause = outer }
}

func (b *binder) exprIn(c clause, node *pg.Node) *expr.Expr {
	defer b.inClause(c)()
	return b.expr(node)
}

// conditionIn binds the condition of a construct such as WHERE, if there is one.
func (b *binder) conditionIn(c clause, construct string, node *pg.Node) *expr.Expr {
	if node == nil {
		return nil
	}
	return b.asCondition(construct, b.exprIn(c, node))
}

func (b *binder) asCondition(construct string, e *expr.Expr) *expr.Expr {
	return b.argumentOf(construct, e, types.Bool)
}

// argumentOf converts e to the type that a construct needs.
func (b *binder) argumentOf(construct string, e *expr.Expr, t *types.Type) *expr.Expr {
	converted := b.convert(e, t, onAssignment)
	if converted == nil {
		panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, t.Display, e.Type.Display))
	}
	return converted
}

func boolean(value bool) *expr.Expr { return expr.NewConst(types.Bool, types.BoolValue(value)) }

func integer(value int32) *expr.Expr {
	return expr.NewConst(types.Int4, types.Value{Int: int64(value)})
}

func null(t *types.Type) *expr.Expr { return expr.NewConst(t, types.Null) }

func and(conditions ...*expr.Expr) *expr.Expr { return expr.Conjoin(conditions) }

func or(conditions ...*expr.Expr) *expr.Expr { return expr.Disjoin(conditions) }

func choose(condition, then, otherwise *expr.Expr) *expr.Expr {
	return &expr.Expr{Kind: expr.Case, Type: then.Type, Args: []*expr.Expr{condition, then, otherwise}}
}

// maxRepeatedNodes is the size of the largest expression that is written twice
// rather than named. The limit keeps nested repeats from multiplying.
const maxRepeatedNodes = 8

// share returns what body builds from a value that it may use many times, though
// the value is computed once. A small one is simply repeated, which lets the
// planner match it with an index.
func (b *binder) share(value *expr.Expr, body func(*expr.Expr) *expr.Expr) *expr.Expr {
	nodes := 0
	if !value.Contains(func(e *expr.Expr) bool {
		nodes++
		return nodes > maxRepeatedNodes || e.Query != nil || e.Func != nil && e.Func.Volatility == function.Volatile
	}) {
		return body(value)
	}
	local := b.newLocal(value.Type)
	result := body(local.Ref())
	return &expr.Expr{Kind: expr.Let, Type: result.Type, ID: local.ID, Args: []*expr.Expr{value, result}}
}

func (b *binder) connective(n *pg.BoolExpr) *expr.Expr {
	construct := strings.TrimSuffix(n.Boolop.String(), "_EXPR")
	args := make([]*expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = b.asCondition(construct, b.expr(arg))
	}
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return and(args...)
	case pg.BoolExprType_OR_EXPR:
		return or(args...)
	}
	return expr.Negate(args[0])
}

func (b *binder) nullTest(e *expr.Expr, isNull bool) *expr.Expr {
	if e.Kind == expr.Const {
		e = b.known(e)
	}
	switch {
	case e.Type == types.Record && isNull:
		return expr.NewCall(function.RowIsNull, types.Bool, e)
	case e.Type == types.Record:
		return expr.NewCall(function.RowIsNotNull, types.Bool, e)
	case isNull:
		return expr.TestNull(e)
	}
	return expr.TestNotNull(e)
}

func (b *binder) booleanTest(n *pg.BooleanTest) *expr.Expr {
	construct := strings.ReplaceAll(n.Booltesttype.String(), "_", " ")
	e := b.asCondition(construct, b.expr(n.Arg))
	switch n.Booltesttype {
	case pg.BoolTestType_IS_UNKNOWN, pg.BoolTestType_IS_NOT_UNKNOWN:
		return b.nullTest(e, n.Booltesttype == pg.BoolTestType_IS_UNKNOWN)
	case pg.BoolTestType_IS_FALSE, pg.BoolTestType_IS_NOT_TRUE:
		e = expr.Negate(e)
	}
	ifNull := n.Booltesttype == pg.BoolTestType_IS_NOT_TRUE || n.Booltesttype == pg.BoolTestType_IS_NOT_FALSE
	return &expr.Expr{Kind: expr.Coalesce, Type: types.Bool, Args: []*expr.Expr{e, boolean(ifNull)}}
}

func (b *binder) caseExpr(n *pg.CaseExpr) *expr.Expr {
	firstRead := len(b.reads)
	var e *expr.Expr
	if n.Arg == nil {
		e = b.branches(n, nil)
	} else {
		e = b.share(b.known(b.expr(n.Arg)), func(subject *expr.Expr) *expr.Expr { return b.branches(n, subject) })
	}
	b.refuseSets(firstRead, "set-returning functions are not allowed in CASE")
	return e
}

// branches binds the branches of CASE, whose conditions are values of subject
// if there is one.
func (b *binder) branches(n *pg.CaseExpr, subject *expr.Expr) *expr.Expr {
	conditions := make([]*expr.Expr, len(n.Args))
	// The default comes first, because it has the first say in the result's type.
	results := make([]*expr.Expr, len(n.Args)+1)
	for i, node := range n.Args {
		when := node.GetCaseWhen()
		condition := b.expr(when.Expr)
		if subject != nil {
			condition = b.operator("=", subject, condition, when.Location)
		}
		conditions[i], results[i+1] = b.asCondition("CASE/WHEN", condition), b.expr(when.Result)
	}
	if results[0] = null(types.Unknown); n.Defresult != nil {
		results[0] = b.expr(n.Defresult)
	}
	results = b.unify("CASE", results)
	args := make([]*expr.Expr, 0, 2*len(conditions)+1)
	for i, condition := range conditions {
		args = append(args, condition, results[i+1])
	}
	return &expr.Expr{Kind: expr.Case, Type: results[0].Type, Args: append(args, results[0])}
}

func (b *binder) coalesce(n *pg.CoalesceExpr) *expr.Expr {
	firstRead := len(b.reads)
	args := b.unify("COALESCE", b.exprs(n.Args))
	b.refuseSets(firstRead, "set-returning functions are not allowed in COALESCE")
	return &expr.Expr{Kind: expr.Coalesce, Type: args[0].Type, Args: args}
}

func (b *binder) extreme(n *pg.MinMaxExpr) *expr.Expr {
	fn := function.Greatest
	if n.Op == pg.MinMaxOp_IS_LEAST {
		fn = function.Least
	}
	args := b.unify(strings.ToUpper(fn.Name), b.exprs(n.Args))
	return expr.NewCall(fn, args[0].Type, args...)
}

// valueFunctionName returns the keyword of CURRENT_DATE and its kin, in lower case.
func valueFunctionName(n *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.Op.String(), "SVFOP_"), "_N"))
}

func (b *binder) valueFunction(n *pg.SQLValueFunction) *expr.Expr {
	name := valueFunctionName(n)
	switch name {
	case "user", "current_role":
		name = "current_user"
	case "current_catalog":
		name = "current_database"
	}
	if n.Typmod >= 0 {
		return b.builtin(name, integer(n.Typmod))
	}
	return b.builtin(name)
}
