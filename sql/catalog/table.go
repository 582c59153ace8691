package catalog

import (
	"cmp"

	"dowse/sql/expr"
)

// Continues marks a new table as differing from old in nothing that a writer
// relies on, as after a comment. Such a change need not wait for writers.
func (t *Table) Continues(old *Table) { t.origin = cmp.Or(old.origin, old) }

// WritesLike reports whether a write that was planned for other suits t.
func (t *Table) WritesLike(other *Table) bool {
	return cmp.Or(t.origin, t) == cmp.Or(other.origin, other)
}

// Column returns the column with a number, which may be a dropped one.
func (t *Table) Column(number ColumnNumber) *Column { return &t.Columns[number-1] }

// ColumnNamed returns the column with a name, or nil.
func (t *Table) ColumnNamed(name string) *Column {
	for i := range t.Columns {
		if column := &t.Columns[i]; column.Name == name && !column.Dropped {
			return column
		}
	}
	return nil
}

// Output returns the column as the table's stored expressions read it.
func (c *Column) Output() expr.Output { return expr.Output{ID: expr.ColumnID(c.Number), Type: c.Type} }

// Outputs returns all columns, as the input of the table's stored expressions.
func (t *Table) Outputs() []expr.Output {
	outputs := make([]expr.Output, len(t.Columns))
	for i := range t.Columns {
		outputs[i] = t.Columns[i].Output()
	}
	return outputs
}

// Column returns the number of the column that the key is, or 0 if it is an
// expression.
func (k IndexKey) Column() ColumnNumber {
	if k.Expr.Kind == expr.Column {
		return ColumnNumber(k.Expr.ID)
	}
	return 0
}

// Option returns the value of a setting in the WITH clause.
func (i *Index) Option(name string) (string, bool) {
	for _, option := range i.Options {
		if option.Name == name {
			return option.Value, true
		}
	}
	return "", false
}

// PrimaryKey returns a table's primary key, or nil.
func (c *Catalog) PrimaryKey(table *Table) *Index {
	for _, index := range c.Indexes(table.OID) {
		if index.Constraint == PrimaryKey {
			return index
		}
	}
	return nil
}
