package executor

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

type values struct {
	rows [][]*expr.Expr
	// evaluators has an entry for each cell that is not a constant, in order.
	evaluators []expr.Evaluator
	// calls has the cells that call a model, by batch, to send them together.
	calls              map[int][]*earlyCall
	nextRow, nextValue int
	out                *types.Batch
}

func (b *builder) values(n *bound.Values) operator {
	v := &values{rows: n.Rows, calls: map[int][]*earlyCall{}, out: types.NewBatch(typesOf(n.Outputs))}
	for i, row := range n.Rows {
		for _, cell := range row {
			if cell.Kind == expr.Const {
				continue
			}
			v.evaluators = append(v.evaluators, b.evaluator(cell, nil))
			if call := b.earlyCall(cell); call != nil {
				v.calls[i/types.BatchSize] = append(v.calls[i/types.BatchSize], call)
			}
		}
	}
	return v
}

func (v *values) open() error {
	v.nextRow, v.nextValue = 0, 0
	return nil
}

func (v *values) next() (*types.Batch, error) {
	n := min(len(v.rows)-v.nextRow, types.BatchSize)
	if n == 0 {
		return nil, nil
	}
	for _, call := range v.calls[v.nextRow/types.BatchSize] {
		if err := call.expect(); err != nil {
			return nil, err
		}
	}
	v.out.Reset()
	for _, row := range v.rows[v.nextRow:][:n] {
		for i, cell := range row {
			value := cell.Value
			if cell.Kind != expr.Const {
				var err error
				if value, err = expr.Scalar(v.evaluators[v.nextValue]); err != nil {
					return nil, err
				}
				v.nextValue++
			}
			v.out.Columns[i].Append(value)
		}
	}
	v.nextRow += n
	v.out.Rows = types.FirstRows(n)
	return v.out, nil
}

// feed reads the rows of COPY FROM.
type feed struct{ *Program }

func (feed) open() error { return nil }

func (f feed) next() (*types.Batch, error) {
	for {
		if err := f.interrupted(); err != nil {
			return nil, err
		}
		if batch, err := f.env.Feed(); batch == nil || err != nil || len(batch.Rows) > 0 {
			return batch, err
		}
	}
}
