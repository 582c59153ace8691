package expr

import (
	"slices"

	"dowse/sql/types"
)

// The evaluators here give each argument only the rows that are still
// undecided, so a guarded division or cast never sees the rows it would fail on.

// connective is AND or OR, in three-valued logic.
type connective struct {
	args     []Evaluator
	decisive int64 // the value that settles the result: 0 for AND, 1 for OR
	out      types.Column
	open     []int32
}

func (c *connective) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	c.out.Resize(span(rows))
	for _, row := range rows {
		c.out.Ints[row] = c.decisive ^ 1
	}
	for _, arg := range c.args {
		column, err := arg.Eval(input, rows)
		if err != nil {
			return nil, err
		}
		c.open = c.open[:0]
		for _, row := range rows {
			if column.IsNull(row) {
				c.out.SetNull(row)
			} else if column.Ints[column.Slot(row)] == c.decisive {
				c.out.Set(row, types.Value{Int: c.decisive})
				continue
			}
			c.open = append(c.open, row)
		}
		if rows = c.open; len(rows) == 0 {
			break
		}
	}
	return &c.out, nil
}

// choice is CASE.
type choice struct {
	args        []Evaluator
	out         types.Column
	taken, open []int32
}

func (c *choice) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	c.out.Resize(span(rows))
	args := c.args
	for ; len(args) > 1 && len(rows) > 0; args = args[2:] {
		condition, err := args[0].Eval(input, rows)
		if err != nil {
			return nil, err
		}
		c.taken, c.open = c.taken[:0], c.open[:0]
		for _, row := range rows {
			if !condition.IsNull(row) && condition.Ints[condition.Slot(row)] != 0 {
				c.taken = append(c.taken, row)
			} else {
				c.open = append(c.open, row)
			}
		}
		if err := c.fill(args[1], input, c.taken); err != nil {
			return nil, err
		}
		rows = c.open
	}
	return &c.out, c.fill(args[0], input, rows)
}

func (c *choice) fill(result Evaluator, input []*types.Column, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	column, err := result.Eval(input, rows)
	if err == nil {
		c.out.CopyRows(column, rows)
	}
	return err
}

type coalesce struct {
	args []Evaluator
	out  types.Column
	open []int32
}

func (c *coalesce) Eval(input []*types.Column, rows []int32) (*types.Column, error) {
	c.out.Resize(span(rows))
	for _, arg := range c.args {
		column, err := arg.Eval(input, rows)
		if err != nil {
			return nil, err
		}
		c.out.CopyRows(column, rows)
		c.open = c.open[:0]
		for _, row := range rows {
			if column.IsNull(row) {
				c.open = append(c.open, row)
			}
		}
		if rows = c.open; len(rows) == 0 {
			break
		}
	}
	return &c.out, nil
}

// Predicate narrows a selection to the rows for which a condition is true.
type Predicate struct {
	conditions []Evaluator
	kept       []int32
}

// CompilePredicate compiles a condition. A nil one keeps every row.
func (c *Compiler) CompilePredicate(condition *Expr, input []Output) (*Predicate, error) {
	conditions, err := c.CompileAll(condition.Conjuncts(), input)
	return &Predicate{conditions: conditions}, err
}

// Select returns the rows that pass, valid until the next call.
func (p *Predicate) Select(input []*types.Column, rows []int32) ([]int32, error) {
	for _, condition := range p.conditions {
		if len(rows) == 0 {
			break
		}
		column, err := condition.Eval(input, rows)
		if err != nil {
			return nil, err
		}
		rows = p.selectTrue(column, rows)
	}
	return rows, nil
}

func (p *Predicate) selectTrue(column *types.Column, rows []int32) []int32 {
	if column.IsConstant() {
		if column.Get(0).Int == 0 {
			return nil
		}
		return rows
	}
	p.kept = slices.Grow(p.kept[:0], len(rows))
	kept, values, n := p.kept[:len(rows)], column.Ints, 0
	// Always write and advance by 0 or 1: a filter's branches do not predict.
	for _, row := range rows {
		kept[n] = row
		n += int(values[row] & 1)
	}
	if column.HasNulls() {
		return slices.DeleteFunc(kept[:n], func(row int32) bool { return column.Nulls[row] })
	}
	return kept[:n]
}
