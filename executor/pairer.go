package executor

import (
	"dowse/executor/rowset"
	"dowse/internal/hugepage"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// hashPairer holds the right side in memory, its rows chained by key. With no
// keys they are all in one chain, which makes a nested loop.
type hashPairer struct {
	input               operator
	reads               *dependencies
	leftKeys, rightKeys exprList
	pads                bool

	built bool
	rows  *store // when it pads, a row of NULLs follows the right side's
	count int
	keys  rowset.KeyTable
	// first and last are by key's number, and following is by row. -1 ends a chain.
	first, last, following []int32
	complete               []int32

	numbers  []int32 // of the left batch's keys
	current  int32
	proposed []int32
	flushed  []int32

	// A full join ends with the rows that nothing matched.
	matched  []bool
	reported int
}

func (b *builder) hashPairer(n *bound.Join, reads planner.Dependencies, leftKeys, rightKeys []*expr.Expr) *hashPairer {
	if len(rightKeys) > 0 {
		reads = planner.FindDependencies(&bound.Distinct{Input: n.Right, On: rightKeys})
	}
	h := &hashPairer{
		input: b.build(n.Right), reads: b.dependencies(reads), rows: b.newStore(n.Right.Columns()),
		leftKeys: b.exprList(leftKeys, n.Left.Columns()), rightKeys: b.exprList(rightKeys, n.Right.Columns()),
		pads: n.Kind == bound.LeftJoin || n.Kind == bound.FullJoin,
	}
	h.keys.Account = h.rows.account
	b.onClose(func() {
		if h.keys.Reset(); h.count > types.BatchSize {
			h.first, h.last, h.following, h.matched = nil, nil, nil, nil
		}
	})
	return h
}

func (h *hashPairer) open() error {
	if h.reads.changed() {
		h.built = false
	}
	h.proposed, h.matched, h.reported = h.proposed[:0], h.matched[:0], 0
	return nil
}

// build waits for the first left row, since there may be none.
func (h *hashPairer) build() error {
	if h.built {
		return nil
	}
	h.rows.clear()
	h.keys.Reset()
	h.first, h.last, h.following = h.first[:0], h.last[:0], h.following[:0]
	if err := drain(h.input, h.add); err != nil {
		return err
	}
	h.built, h.count = true, h.rows.Len()
	if h.pads {
		for _, column := range h.rows.Columns {
			column.Append(types.Null)
		}
	}
	return nil
}

func (h *hashPairer) add(batch *types.Batch) error {
	keys, err := h.rightKeys.eval(batch.Columns, batch.Rows)
	if err != nil {
		return err
	}
	complete := withoutNulls(&h.complete, keys, batch.Rows) // NULL equals nothing
	numbers, err := h.keys.Add(keys, complete)
	if err != nil {
		return err
	}
	h.first, h.last = hugepage.Grow(h.first, h.keys.Len()-len(h.first)), hugepage.Grow(h.last, h.keys.Len()-len(h.last))
	h.following = hugepage.Grow(h.following, len(batch.Rows))
	for _, row := range batch.Rows {
		stored := int32(len(h.following))
		h.following = append(h.following, -1)
		if len(complete) == 0 || complete[0] != row {
			continue
		}
		complete = complete[1:]
		if number := numbers[row]; int(number) == len(h.first) {
			h.first, h.last = append(h.first, stored), append(h.last, stored)
		} else {
			h.following[h.last[number]], h.last[number] = stored, stored
		}
	}
	if err := h.rows.account.Grow(24 * int64(len(batch.Rows))); err != nil {
		return err
	}
	return h.rows.add(batch)
}

func (h *hashPairer) prepare(left *types.Batch) (bool, error) {
	if err := h.build(); err != nil || h.keys.Len() == 0 {
		h.numbers = nil
		return false, err
	}
	keys, err := h.leftKeys.eval(left.Columns, left.Rows)
	if err == nil {
		h.numbers = h.keys.Find(keys, left.Rows)
	}
	return true, err
}

func (h *hashPairer) start(_ *types.Batch, row int32) error {
	h.current = -1
	if h.numbers != nil && h.numbers[row] != rowset.Absent {
		h.current = h.first[h.numbers[row]]
	}
	return nil
}

func (h *hashPairer) more(_ []*types.Column, limit int) (n int, others bool, err error) {
	for ; n < limit && h.current >= 0; n++ {
		h.proposed = append(h.proposed, h.current)
		h.current = h.following[h.current]
	}
	return n, h.current >= 0, nil
}

func (h *hashPairer) pad([]*types.Column) { h.proposed = append(h.proposed, int32(h.count)) }

func (h *hashPairer) flush(out []*types.Column) {
	rowset.Gather(out, h.rows.Columns, h.proposed)
	h.flushed, h.proposed = h.proposed, h.flushed[:0]
}

// markMatched notes the right rows of some of the pairs last flushed.
func (h *hashPairer) markMatched(pairs []int32) {
	h.matched = append(h.matched, make([]bool, h.count-len(h.matched))...)
	for _, pair := range pairs {
		h.matched[h.flushed[pair]] = true
	}
}

// unmatched returns the next right rows that no left row matched, padded.
func (h *hashPairer) unmatched(pairs *types.Batch, rightPart []*types.Column) (*types.Batch, error) {
	if err := h.build(); err != nil {
		return nil, err
	}
	h.markMatched(nil)
	for ; h.reported < h.count && len(h.proposed) < types.BatchSize; h.reported++ {
		if !h.matched[h.reported] {
			h.proposed = append(h.proposed, int32(h.reported))
		}
	}
	if len(h.proposed) == 0 {
		return nil, nil
	}
	pairs.Reset()
	pairs.Rows = types.FirstRows(len(h.proposed))
	for _, column := range pairs.Columns[:len(pairs.Columns)-len(rightPart)] {
		for range h.proposed {
			column.Append(types.Null)
		}
	}
	h.flush(rightPart)
	return pairs, nil
}

// lateralPairer runs the right side again for each left row. An index join is
// this, over an index scan whose bounds read the left row.
type lateralPairer struct {
	input    operator
	outerRow correlation
	left     *types.Batch
	row      int32
	batch    *types.Batch
	ahead    []int32
}

func (*lateralPairer) open() error                        { return nil }
func (*lateralPairer) prepare(*types.Batch) (bool, error) { return true, nil }
func (*lateralPairer) flush([]*types.Column)              {}

func (l *lateralPairer) start(left *types.Batch, row int32) error {
	l.left, l.row, l.ahead = left, row, nil
	l.outerRow.publish(left.Columns, row)
	return l.input.open()
}

func (l *lateralPairer) more(out []*types.Column, limit int) (n int, others bool, err error) {
	if len(l.ahead) == 0 {
		// Operators above may have published other rows since start.
		l.outerRow.publish(l.left.Columns, l.row)
		if l.batch, err = l.input.next(); l.batch == nil || err != nil {
			return 0, false, err
		}
		l.ahead = l.batch.Rows
	}
	n = min(limit, len(l.ahead))
	for i, column := range out {
		column.AppendRows(l.batch.Columns[i], l.ahead[:n])
	}
	l.ahead = l.ahead[n:]
	return n, true, nil
}

func (*lateralPairer) pad(out []*types.Column) {
	for _, column := range out {
		column.Append(types.Null)
	}
}
