package executor

import (
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// rowCheck enforces a bound.RowCheck. A nil one passes every row.
type rowCheck struct {
	*bound.RowCheck
	conditions []*expr.Predicate
	columns    []*types.Column
}

func (b *builder) rowCheck(n *bound.RowCheck) *rowCheck {
	if n == nil {
		return nil
	}
	row := mapSlice(n.Row, bound.ScanColumn.Output)
	return &rowCheck{RowCheck: n, conditions: mapSlice(n.Rules, func(r bound.RowRule) *expr.Predicate { return b.predicate(r.Condition, row) })}
}

// reads returns the columns that it needs.
func (c *rowCheck) reads() []catalog.ColumnNumber {
	if c == nil {
		return nil
	}
	return bound.NumbersOf(c.Row)
}

// test fails unless all the rows pass. Row has the table's columns by number.
func (c *rowCheck) test(row []*types.Column, rows []int32) error {
	if c == nil {
		return nil
	}
	c.columns = appendWritten(c.columns[:0], c.Row, nil, row)
	for i, condition := range c.conditions {
		if passed, err := condition.Select(c.columns, rows); err != nil {
			return err
		} else if len(passed) < len(rows) {
			return c.Rules[i].Violation
		}
	}
	return nil
}
