package executor

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// Expressions are computed a column at a time, for a whole batch. A stateful
// function would show that: pg_try_advisory_lock under LIMIT 1 would lock a batch
// of rows, and currval would see the last row's nextval. So they get single rows.

// inputFor builds the input of a node that evaluates exprs. It goes a row at a
// time if they hold more than the tolerated number of stateful calls.
func (b *builder) inputFor(input bound.Node, tolerated int, exprs ...*expr.Expr) operator {
	calls := 0
	for _, e := range exprs {
		bound.WalkExpr(e, nil, func(e *expr.Expr) {
			if e.Func != nil && e.Func.Stateful {
				calls++
			}
		})
	}
	if calls <= tolerated {
		return b.build(input)
	}
	return &rowByRow{source: rowCursor{input: b.build(input)}}
}

// toleratedCalls is how many stateful calls a select list may make for a whole
// batch: one, unless not all of its rows may be wanted.
func (b *builder) toleratedCalls() int {
	if b.limits > 0 {
		return 0
	}
	return 1
}

// rowByRow returns its input's rows in batches of one.
type rowByRow struct {
	source rowCursor
	out    types.Batch
}

func (r *rowByRow) open() error { return r.source.open() }

func (r *rowByRow) pace(rows int64) { pace(r.source.input, rows) }

func (r *rowByRow) next() (*types.Batch, error) {
	for !r.source.nextRow() {
		if ok, err := r.source.nextBatch(); !ok {
			return nil, err
		}
	}
	r.out.Columns, r.out.Rows = r.source.batch.Columns, append(r.out.Rows[:0], r.source.row)
	return &r.out, nil
}
