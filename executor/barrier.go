package executor

import (
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/types"
)

// barrier returns its input's rows in batches whose sizes follow from nothing else.
// An index scan's batches end according to the hidden rows between the others, and
// what runs above can tell where a batch ends: by a count, or by an error in a row
// that a LIMIT does not need. That would give away the hidden rows' keys.
type barrier struct {
	input   operator
	pending types.Batch
	ended   bool
	size    int
	out     *types.Batch
}

func (b *builder) barrier(n *bound.Barrier) operator {
	ordered := false
	bound.Walk(n.Input, func(below bound.Node) {
		scan, ok := below.(*planner.IndexScan)
		ordered = ordered || ok && !scan.FindsOneRow()
	}, nil)
	if !ordered {
		return b.build(n.Input)
	}
	return &barrier{input: b.build(n.Input), out: types.NewBatch(typesOf(n.Columns()))}
}

func (b *barrier) open() error {
	b.pending, b.ended, b.size = types.Batch{}, false, 1
	return b.input.open()
}

func (b *barrier) pace(rows int64) {
	b.size = int(min(rows, types.BatchSize))
	pace(b.input, rows)
}

func (b *barrier) next() (*types.Batch, error) {
	b.out.Reset()
	filled := 0
	for filled < b.size && !b.ended {
		if len(b.pending.Rows) == 0 {
			batch, err := b.input.next()
			if b.ended = batch == nil; err != nil {
				return nil, err
			} else if b.ended {
				break
			}
			b.pending = *batch
		}
		taken := b.pending.Rows[:min(len(b.pending.Rows), b.size-filled)]
		for i, column := range b.out.Columns {
			column.AppendRows(b.pending.Columns[i], taken)
		}
		b.pending.Rows, filled = b.pending.Rows[len(taken):], filled+len(taken)
	}
	if filled == 0 {
		return nil, nil
	}
	b.out.Rows, b.size = types.FirstRows(filled), min(4*b.size, types.BatchSize)
	return b.out, nil
}
