package executor

import (
	"dowse/sql/bound"
	"dowse/sql/types"
)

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

func (p *project) pace(rows int64) { pace(p.input, rows) }
