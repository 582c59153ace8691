package executor

import (
	"dowse/sql/expr"
	"dowse/sql/types"
)

// evaluator compiles an expression, or returns nil for a nil one.
func (b *builder) evaluator(e *expr.Expr, input []expr.Output) expr.Evaluator {
	if e == nil {
		return nil
	}
	evaluator, err := b.compiler.Compile(e, input)
	b.fail(err)
	return evaluator
}

// predicate compiles a condition. A nil one keeps every row.
func (b *builder) predicate(condition *expr.Expr, input []expr.Output) *expr.Predicate {
	predicate, err := b.compiler.CompilePredicate(condition, input)
	b.fail(err)
	return predicate
}

// exprList evaluates several expressions over the same rows.
type exprList struct {
	evaluators []expr.Evaluator
	columns    []*types.Column
}

func (b *builder) exprList(exprs []*expr.Expr, input []expr.Output) exprList {
	evaluators, err := b.compiler.CompileAll(exprs, input)
	b.fail(err)
	return exprList{evaluators, make([]*types.Column, len(exprs))}
}

// eval returns a column for each expression. Some may be constants.
func (l exprList) eval(input []*types.Column, rows []int32) ([]*types.Column, error) {
	for i, evaluator := range l.evaluators {
		var err error
		if l.columns[i], err = evaluator.Eval(input, rows); err != nil {
			return nil, err
		}
	}
	return l.columns, nil
}

// flatList is an exprList whose columns are fit for a batch: never constants.
type flatList struct {
	exprs  exprList
	spread []*types.Column
}

func (b *builder) flatList(exprs []*expr.Expr, input []expr.Output) flatList {
	return flatList{b.exprList(exprs, input), types.NewBatch(exprTypes(exprs)).Columns}
}

func (l flatList) eval(input []*types.Column, rows []int32) ([]*types.Column, error) {
	columns, err := l.exprs.eval(input, rows)
	for i, column := range columns {
		if column.IsConstant() {
			l.spread[i].Resize(span(rows))
			l.spread[i].CopyRows(column, rows)
			columns[i] = l.spread[i]
		}
	}
	return columns, err
}
