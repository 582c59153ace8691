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

type project struct {
	input operator
	exprs exprList
	// spread holds constants' values at every row, since a batch has no constants.
	spread []*types.Column
	out    types.Batch
}

func (b *builder) project(n *bound.Project) operator {
	return &project{
		input:  b.build(n.Input),
		exprs:  b.exprList(definitions(n.Exprs), n.Input.Columns()),
		spread: types.NewBatch(typesOf(n.Columns())).Columns,
	}
}

func (p *project) open() error { return p.input.open() }

func (p *project) next() (*types.Batch, error) {
	batch, err := p.input.next()
	if batch == nil || err != nil {
		return nil, err
	}
	columns, err := p.exprs.eval(batch.Columns, batch.Rows)
	if err != nil {
		return nil, err
	}
	for i, column := range columns {
		if column.IsConstant() {
			p.spread[i].Resize(span(batch.Rows))
			p.spread[i].CopyRows(column, batch.Rows)
			columns[i] = p.spread[i]
		}
	}
	p.out = types.Batch{Columns: columns, Rows: batch.Rows}
	return &p.out, nil
}
