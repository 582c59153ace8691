package executor

import (
	"math"

	"dowse/executor/rowset"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// sorter is a rowset.Sorter with its keys' evaluators.
type sorter struct {
	*rowset.Sorter
	keys exprList
}

// newSorter sorts rows of the given types by keys, which read input.
func (b *builder) newSorter(columnTypes []*types.Type, keys []bound.SortKey, input []expr.Output) sorter {
	directions := mapSlice(keys, func(k bound.SortKey) rowset.Direction {
		return rowset.Direction{Descending: k.Descending, NullsFirst: k.NullsFirst}
	})
	s := sorter{rowset.NewSorter(columnTypes, directions, b.newAccount()), b.exprList(bound.KeyExprs(keys), input)}
	b.onClose(func() { s.Reset(-1) })
	return s
}

// sort reads its whole input at the first call of next. If that is in the order of
// the first keys already, it reads and sorts a part at a time.
type sort struct {
	*Program
	source    rowCursor
	sorter    sorter
	page      page // set for a top-N sort
	wanted    int  // -1 for all
	presorted int
	// keys are for the source's batch, and last holds the presorted ones of the last row taken.
	keys    []*types.Column
	last    []types.Value
	started bool
	columns []*types.Column
	order   []int32
	out     *types.Batch
}

func (b *builder) sort(n *bound.Sort, count, offset *expr.Expr) operator {
	columns := n.Columns()
	s := &sort{
		Program: b.Program, source: rowCursor{input: b.build(n.Input)}, sorter: b.newSorter(typesOf(columns), n.Keys, columns),
		page: b.page(count, offset), presorted: n.Presorted, out: types.NewBatch(typesOf(columns)),
	}
	b.onClose(func() { s.columns, s.order, s.source.batch = nil, nil, nil })
	return s
}

func (s *sort) open() error {
	count, offset, err := s.page.eval()
	if s.wanted = -1; count < math.MaxInt32 && offset < math.MaxInt32 {
		s.wanted = int(count + offset)
	}
	s.started, s.order = false, nil
	return err
}

func (s *sort) next() (_ *types.Batch, err error) {
	if !s.started {
		s.started = true
		if err := s.source.open(); err != nil {
			return nil, err
		}
		if s.presorted > 0 && s.wanted > 0 {
			pace(s.source.input, int64(s.wanted)+1)
		}
	}
	if len(s.order) == 0 && !s.source.ended {
		if err := s.takePart(); err != nil {
			return nil, err
		}
		if s.columns, s.order, err = s.sorter.Sorted(s.ctx()); err != nil {
			return nil, err
		}
	}
	n := min(len(s.order), types.BatchSize)
	if n == 0 {
		return nil, nil
	}
	rowset.Gather(s.out.Columns, s.columns, s.order[:n])
	s.out.Rows, s.order = types.FirstRows(n), s.order[n:]
	return s.out, s.interrupted()
}

// takePart gives the sorter rows until the input ends, or until all that may
// follow must come after them.
func (s *sort) takePart() (err error) {
	s.sorter.Reset(s.wanted)
	s.last = s.last[:0]
	for {
		if len(s.source.ahead) == 0 {
			if ok, err := s.source.nextBatch(); !ok {
				return err
			}
			if s.keys, err = s.sorter.keys.eval(s.source.batch.Columns, s.source.ahead); err != nil {
				return err
			}
		}
		rows, ends := s.partOf(s.source.ahead)
		s.source.ahead = s.source.ahead[len(rows):]
		if err := s.sorter.Add(s.ctx(), s.source.batch.Columns, s.keys, rows); err != nil || ends {
			return err
		}
	}
}

// partOf returns the rows before the last change of the presorted keys, or all of
// them if there is none.
func (s *sort) partOf(rows []int32) (_ []int32, ends bool) {
	if s.presorted == 0 {
		return rows, false
	}
	keys, final := s.keys[:s.presorted], rows[len(rows)-1]
	changed := len(s.last) > 0 && !holdsValues(keys, final, s.last)
	s.last = s.last[:0]
	for _, key := range keys {
		s.last = append(s.last, key.Get(final))
	}
	n := len(rows) - 1
	for n > 0 && holdsValues(keys, rows[n-1], s.last) {
		n--
	}
	if n == 0 && !changed {
		return rows, false
	}
	return rows[:n], true
}

// holdsValues reports whether a row's keys sort as the values do.
func holdsValues(keys []*types.Column, row int32, values []types.Value) bool {
	for i, key := range keys {
		if types.CompareNullsLast(key.Type, key.Get(row), values[i]) != 0 {
			return false
		}
	}
	return true
}
