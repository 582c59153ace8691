package executor

import (
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
)

type distinct struct {
	input operator
	on    exprList
	seen  *keySet
	out   types.Batch
}

func (b *builder) distinct(input operator, on []*expr.Expr, columns []expr.Output) operator {
	return &distinct{input: input, on: b.exprList(on, columns), seen: b.newKeySet()}
}

func (d *distinct) open() error {
	d.seen.clear()
	return d.input.open()
}

func (d *distinct) next() (*types.Batch, error) {
	return narrow(d.input, &d.out, func(batch *types.Batch) ([]int32, error) {
		keys, err := d.on.eval(batch.Columns, batch.Rows)
		if err != nil {
			return nil, err
		}
		return d.seen.addNew(keys, batch.Rows)
	})
}

func (b *builder) setOp(n *bound.SetOp) operator {
	left, right := b.build(n.Left), b.build(n.Right)
	if n.Kind != bound.Union {
		return &countedSetOp{left: left, right: right, intersect: n.Kind == bound.Intersect, all: n.All, keys: b.newKeySet()}
	}
	both := &concatenation{first: left, second: right}
	if n.All {
		return both
	}
	return b.distinct(both, mapSlice(n.Outputs, expr.Output.Ref), n.Outputs)
}

type concatenation struct {
	first, second, current operator
}

func (c *concatenation) open() error {
	c.current = c.first
	return c.first.open()
}

func (c *concatenation) next() (*types.Batch, error) {
	batch, err := c.current.next()
	if batch != nil || err != nil || c.current == c.second {
		return batch, err
	}
	c.current = c.second
	if err := c.second.open(); err != nil {
		return nil, err
	}
	return c.second.next()
}

// countedSetOp is INTERSECT or EXCEPT. It counts the right side's rows, then
// lets each left row use one up.
type countedSetOp struct {
	left, right    operator
	intersect, all bool
	keys           *keySet
	counts         []int64
	kept           []int32
	out            types.Batch
}

func (s *countedSetOp) open() error {
	s.keys.clear()
	s.counts = nil
	err := drain(s.right, func(batch *types.Batch) error {
		numbers, err := s.number(batch)
		if err != nil {
			return err
		}
		for _, row := range batch.Rows {
			s.counts[numbers[row]]++
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.left.open()
}

func (s *countedSetOp) number(batch *types.Batch) ([]int32, error) {
	numbers, err := s.keys.Add(batch.Columns, batch.Rows)
	s.counts = append(s.counts, make([]int64, s.keys.Len()-len(s.counts))...)
	return numbers, err
}

func (s *countedSetOp) next() (*types.Batch, error) {
	return narrow(s.left, &s.out, func(batch *types.Batch) ([]int32, error) {
		numbers, err := s.number(batch)
		if err != nil {
			return nil, err
		}
		s.kept = s.kept[:0]
		for _, row := range batch.Rows {
			count := &s.counts[numbers[row]]
			if onRight := *count > 0; onRight == s.intersect {
				s.kept = append(s.kept, row)
			}
			switch {
			case s.all:
				*count--
			case s.intersect:
				*count = 0
			default:
				*count = 1
			}
		}
		return s.kept, nil
	})
}
