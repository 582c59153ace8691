package executor

import (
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

// sort reads its whole input at the first call of next.
type sort struct {
	*Program
	input   operator
	sorter  sorter
	page    page // set for a top-N sort
	sorted  bool
	columns []*types.Column
	order   []int32
	out     *types.Batch
}

func (b *builder) sort(n *bound.Sort, count, offset *expr.Expr) operator {
	columns := n.Columns()
	source := b.build(n.Input)
	s := &sort{
		Program: b.Program, sorter: b.newSorter(typesOf(columns), n.Keys, columns),
		page: b.page(count, offset), out: types.NewBatch(typesOf(columns)),
	}
	b.onClose(func() { s.columns, s.order = nil, nil })
	return b.inParts(source, bound.KeyExprs(n.Keys[:n.Presorted]), columns, func(input operator) operator {
		s.input = input
		return s
	})
}

func (s *sort) open() error {
	wanted, err := s.page.end()
	s.sorter.Reset(wanted)
	s.sorted = false
	return err
}

func (s *sort) next() (*types.Batch, error) {
	if !s.sorted {
		err := drain(s.input, func(batch *types.Batch) error {
			keys, err := s.sorter.keys.eval(batch.Columns, batch.Rows)
			if err != nil {
				return err
			}
			return s.sorter.Add(s.ctx(), batch.Columns, keys, batch.Rows)
		})
		if err != nil {
			return nil, err
		}
		if s.columns, s.order, err = s.sorter.Sorted(s.ctx()); err != nil {
			return nil, err
		}
		s.sorted = true
	}
	n := min(len(s.order), types.BatchSize)
	if n == 0 {
		return nil, nil
	}
	rowset.Gather(s.out.Columns, s.columns, s.order[:n])
	s.out.Rows, s.order = types.FirstRows(n), s.order[n:]
	return s.out, s.interrupted()
}
