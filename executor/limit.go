package executor

import (
	"math"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// page is a LIMIT and an OFFSET, either of which may be missing.
type page struct{ count, offset expr.Evaluator }

func (b *builder) page(count, offset *expr.Expr) page {
	return page{b.evaluator(count, nil), b.evaluator(offset, nil)}
}

// eval returns the count, which is MaxInt64 for all rows, and the offset.
func (p page) eval() (count, offset int64, err error) {
	if offset, err = rowCount(p.offset, 0, "OFFSET", sqlerr.InvalidRowCountInResultOffsetClause); err != nil {
		return 0, 0, err
	}
	count, err = rowCount(p.count, math.MaxInt64, "LIMIT", sqlerr.InvalidRowCountInLimitClause)
	return count, offset, err
}

// end returns how many rows there are up to the page's end, or MaxInt if that is no limit.
func (p page) end() (int, error) {
	count, offset, err := p.eval()
	if count >= math.MaxInt32 || offset >= math.MaxInt32 {
		return math.MaxInt, err
	}
	return int(count + offset), err
}

func rowCount(e expr.Evaluator, ifNull int64, clause string, code sqlerr.Code) (int64, error) {
	if e == nil {
		return ifNull, nil
	}
	v, err := expr.Scalar(e)
	switch {
	case err != nil || v.Null:
		return ifNull, err
	case v.Int < 0:
		return 0, sqlerr.New(code, "%s must not be negative", clause)
	}
	return v.Int, nil
}

type limit struct {
	input      operator
	page       page
	skip, left int64

	ties  exprList
	last  []types.Value // the last counted row's ties
	ended bool
	out   types.Batch
}

func (b *builder) limit(n *bound.Limit) operator {
	b.limits++
	defer func() { b.limits-- }()
	return &limit{input: b.build(n.Input), page: b.page(n.Count, n.Offset), ties: b.exprList(n.Ties, n.Input.Columns())}
}

func (l *limit) open() (err error) {
	l.last = l.last[:0]
	l.left, l.skip, err = l.page.eval()
	if l.ended = l.left == 0; l.ended || err != nil {
		return err
	}
	if err := l.input.open(); err != nil {
		return err
	}
	if len(l.ties.columns) == 0 && l.left < math.MaxInt64-l.skip {
		pace(l.input, l.left+l.skip)
	}
	return nil
}

func (l *limit) next() (*types.Batch, error) {
	for !l.ended {
		batch, err := l.input.next()
		if batch == nil || err != nil {
			return nil, err
		}
		skipped := min(l.skip, int64(len(batch.Rows)))
		rows := batch.Rows[skipped:]
		n := int(min(l.left, int64(len(rows))))
		l.skip, l.left = l.skip-skipped, l.left-int64(n)
		if l.ended = l.left == 0; l.ended && len(l.ties.columns) > 0 {
			if n, err = l.addTies(batch, rows, n); err != nil {
				return nil, err
			}
		}
		if n > 0 {
			l.out = types.Batch{Columns: batch.Columns, Rows: rows[:n]}
			return &l.out, nil
		}
	}
	return nil, nil
}

// addTies extends the first n of rows over those that tie with the last counted.
func (l *limit) addTies(batch *types.Batch, rows []int32, n int) (int, error) {
	keys, err := l.ties.eval(batch.Columns, rows)
	if err != nil {
		return 0, err
	}
	if n > 0 {
		l.last = mapSlice(keys, func(key *types.Column) types.Value { return key.Get(rows[n-1]) })
	}
	for ; n < len(rows); n++ {
		if !holdsValues(keys, rows[n], l.last) {
			return n, nil
		}
	}
	l.ended = false
	return n, nil
}
