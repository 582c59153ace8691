package executor

import (
	"slices"

	"dowse/planner"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// dependencies watches what a subtree reads from outside itself, so that its
// result is reused until that changes.
type dependencies struct {
	frame    *expr.Frame
	columns  []expr.ColumnID
	values   []types.Value
	tables   []*commonTable
	versions []int
	// always is set for a correlated subtree that calls a volatile function.
	always, current bool
}

func (b *builder) dependencies(of planner.Dependencies) *dependencies {
	d := &dependencies{
		frame: &b.frame, columns: of.Columns, values: make([]types.Value, len(of.Columns)),
		versions: make([]int, len(of.Tables)), always: of.Volatile && len(of.Columns) > 0,
	}
	for _, id := range of.Tables {
		d.tables = append(d.tables, b.tables[id])
	}
	b.onClose(func() { d.current = false })
	return d
}

// changed reports whether the result must be computed again.
func (d *dependencies) changed() bool {
	changed := d.always || !d.current
	for i, id := range d.columns {
		v := d.frame.Outer[id]
		changed = changed || !v.Identical(d.values[i])
		d.values[i] = v
	}
	for i, table := range d.tables {
		changed = changed || d.versions[i] != table.version
		d.versions[i] = table.version
	}
	d.current = true
	return changed
}

// correlation publishes one input row to the subtrees that read its columns.
type correlation struct {
	frame  *expr.Frame
	ids    []expr.ColumnID
	places []int
}

func (b *builder) correlation(read []expr.ColumnID, input []expr.Output) correlation {
	c := correlation{frame: &b.frame}
	for _, id := range read {
		if place := expr.IndexOf(input, id); place >= 0 && !slices.Contains(c.ids, id) {
			c.ids, c.places = append(c.ids, id), append(c.places, place)
		}
	}
	return c
}

func (c correlation) publish(columns []*types.Column, row int32) {
	for i, id := range c.ids {
		c.frame.Outer[id] = columns[c.places[i]].Get(row)
	}
}
