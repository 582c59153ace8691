package executor

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// narrow returns the next batch of input that has rows left after keep, in out.
func narrow(input operator, out *types.Batch, keep func(*types.Batch) ([]int32, error)) (*types.Batch, error) {
	for {
		batch, err := input.next()
		if batch == nil || err != nil {
			return nil, err
		}
		if out.Rows, err = keep(batch); err != nil {
			return nil, err
		}
		if len(out.Rows) > 0 {
			out.Columns = batch.Columns
			return out, nil
		}
	}
}

type filter struct {
	input     operator
	condition *expr.Predicate
	out       types.Batch
}

func (f *filter) open() error { return f.input.open() }

func (f *filter) next() (*types.Batch, error) {
	return narrow(f.input, &f.out, func(batch *types.Batch) ([]int32, error) {
		return f.condition.Select(batch.Columns, batch.Rows)
	})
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

type project struct {
	input operator
	exprs flatList
	out   types.Batch
}

func (b *builder) project(n *bound.Project) operator {
	exprs := definitions(n.Exprs)
	return &project{input: b.inputFor(n.Input, b.toleratedCalls(), exprs...), exprs: b.flatList(exprs, n.Input.Columns())}
}

func (p *project) open() error { return p.input.open() }

func (p *project) next() (*types.Batch, error) {
	batch, err := p.input.next()
	if batch == nil || err != nil {
		return nil, err
	}
	p.out.Rows = batch.Rows
	if p.out.Columns, err = p.exprs.eval(batch.Columns, batch.Rows); err != nil {
		return nil, err
	}
	return &p.out, nil
}
