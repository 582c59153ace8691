package executor

import (
	"slices"

	"dowse/executor/rowset"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// join carries out every kind of join, in the left side's order. Its pairer
// proposes right rows for each left row, and the condition judges them a batch
// at a time.
type join struct {
	*Program
	kind      bound.JoinKind
	left      rowCursor
	right     pairer
	condition *expr.Predicate // nil if every proposed pair matches

	// pairs holds left and right columns side by side. In an outer join each left
	// row's pairs end with a padding pair, which is kept if none of them matched.
	pairs      *types.Batch
	rightPart  []*types.Column
	leftRows   []int32 // of each pair
	proposed   []int32 // the pairs that are not padding
	pairing    bool    // the pairer has more for left.row
	anyPair    bool    // it has proposed a pair for left.row
	matched    []bool  // by left row
	kept       []int32
	leftEnded  bool
	unreported bool // a semi or anti join has yet to return the left batch's rows
	out        types.Batch
}

// pairer proposes the right rows that may match a left row.
type pairer interface {
	open() error
	// prepare sees each batch of left rows first. It returns false if no row of
	// this or any later batch can have a pair.
	prepare(left *types.Batch) (bool, error)
	start(left *types.Batch, row int32) error
	// more proposes up to limit rows, and reports whether there may be others.
	more(out []*types.Column, limit int) (n int, others bool, err error)
	// pad proposes a row of NULLs.
	pad(out []*types.Column)
	// flush makes sure that out holds the rows proposed since the last flush.
	flush(out []*types.Column)
}

func (b *builder) join(n *bound.Join, leftKeys, rightKeys []*expr.Expr) operator {
	leftColumns := n.Left.Columns()
	columns := slices.Concat(leftColumns, n.Right.Columns())
	j := &join{Program: b.Program, kind: n.Kind, left: rowCursor{input: b.build(n.Left)}, pairs: types.NewBatch(typesOf(columns))}
	j.rightPart = j.pairs.Columns[len(leftColumns):]
	reads := planner.FindDependencies(n.Right)
	if outerRow := b.correlation(reads.Columns, leftColumns); len(outerRow.ids) > 0 {
		j.right = &lateralPairer{input: b.build(n.Right), outerRow: outerRow}
	} else {
		j.right = b.hashPairer(n, reads, leftKeys, rightKeys)
	}
	if n.On != nil {
		j.condition = b.predicate(n.On, columns)
	}
	return j
}

func (j *join) open() error {
	j.pairing, j.leftEnded, j.unreported = false, false, false
	if err := j.left.open(); err != nil {
		return err
	}
	return j.right.open()
}

func (j *join) next() (*types.Batch, error) {
	for !j.leftEnded {
		var batch *types.Batch
		err := j.interrupted()
		switch {
		case err != nil:
		case j.pairing || len(j.left.ahead) > 0:
			batch, err = j.nextPairs()
		case j.unreported:
			batch = j.reportLeft()
		default:
			err = j.nextLeft()
		}
		if err != nil || batch != nil && len(batch.Rows) > 0 {
			return batch, err
		}
	}
	if j.kind == bound.FullJoin {
		return j.right.(*hashPairer).unmatched(j.pairs, j.rightPart)
	}
	return nil, nil
}

func (j *join) testsOnly() bool { return j.kind == bound.SemiJoin || j.kind == bound.AntiJoin }
func (j *join) pads() bool      { return j.kind == bound.LeftJoin || j.kind == bound.FullJoin }

func (j *join) nextLeft() error {
	ok, err := j.left.nextBatch()
	if j.leftEnded = !ok; !ok {
		return err
	}
	possible, err := j.right.prepare(j.left.batch)
	j.leftEnded = !possible && (j.kind == bound.InnerJoin || j.kind == bound.SemiJoin)
	n := span(j.left.batch.Rows)
	j.matched = slices.Grow(j.matched[:0], n)[:n]
	clear(j.matched)
	j.unreported = j.testsOnly()
	return err
}

// propose gathers about a batch of pairs from the current left batch.
func (j *join) propose() error {
	j.pairs.Reset()
	j.leftRows, j.proposed = j.leftRows[:0], j.proposed[:0]
	const room = types.BatchSize - 1 // one is left for padding
	for len(j.leftRows) < room {
		if !j.pairing {
			if !j.left.nextRow() {
				break
			}
			if err := j.right.start(j.left.batch, j.left.row); err != nil {
				return err
			}
			j.anyPair = false
		}
		limit := room - len(j.leftRows)
		if j.testsOnly() {
			// One match settles the row, so do not run far ahead of the condition.
			limit = min(limit, 64)
			if j.condition == nil {
				limit = 1
			}
		}
		n, others, err := j.right.more(j.rightPart, limit)
		if err != nil {
			return err
		}
		for range n {
			j.proposed = append(j.proposed, int32(len(j.leftRows)))
			j.leftRows = append(j.leftRows, j.left.row)
		}
		j.anyPair = j.anyPair || n > 0
		settled := j.testsOnly() && (j.matched[j.left.row] || j.anyPair && j.condition == nil)
		j.pairing = others && !settled
		if !j.pairing && j.pads() && (!j.anyPair || j.condition != nil) {
			j.right.pad(j.rightPart)
			j.leftRows = append(j.leftRows, j.left.row)
		}
	}
	j.right.flush(j.rightPart)
	return nil
}

func (j *join) nextPairs() (*types.Batch, error) {
	if err := j.propose(); err != nil {
		return nil, err
	}
	if !j.testsOnly() || j.condition != nil {
		rowset.Gather(j.pairs.Columns[:len(j.left.batch.Columns)], j.left.batch.Columns, j.leftRows)
	}
	matches := j.proposed
	if j.condition != nil {
		var err error
		if matches, err = j.condition.Select(j.pairs.Columns, matches); err != nil {
			return nil, err
		}
	}
	if j.pairs.Rows = matches; j.kind == bound.InnerJoin {
		return j.pairs, nil
	}
	for _, pair := range matches {
		j.matched[j.leftRows[pair]] = true
	}
	if j.testsOnly() {
		return nil, nil
	}
	if j.kind == bound.FullJoin {
		j.right.(*hashPairer).markMatched(matches)
	}
	j.pairs.Rows = j.withPadding(matches)
	return j.pairs, nil
}

// withPadding merges the padding pairs of unmatched left rows into matches.
func (j *join) withPadding(matches []int32) []int32 {
	j.kept = j.kept[:0]
	proposed := j.proposed
	for pair, leftRow := range j.leftRows {
		switch pair := int32(pair); {
		case len(matches) > 0 && matches[0] == pair:
			j.kept, matches, proposed = append(j.kept, pair), matches[1:], proposed[1:]
		case len(proposed) > 0 && proposed[0] == pair:
			proposed = proposed[1:]
		case !j.matched[leftRow]:
			j.kept = append(j.kept, pair)
		}
	}
	return j.kept
}

func (j *join) reportLeft() *types.Batch {
	j.unreported, j.kept = false, j.kept[:0]
	for _, row := range j.left.batch.Rows {
		if j.matched[row] == (j.kind == bound.SemiJoin) {
			j.kept = append(j.kept, row)
		}
	}
	j.out = types.Batch{Columns: j.left.batch.Columns, Rows: j.kept}
	return &j.out
}
