package catalog

import (
	"cmp"
	"slices"

	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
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

// ColumnNamed returns a table's or a view's column with a name, or nil.
func ColumnNamed(relation Object, name string) *Column {
	return find(ColumnsOf(relation), func(c *Column) bool { return c.Name == name && !c.Dropped })
}

// ColumnNamed returns the column with a name, or nil.
func (t *Table) ColumnNamed(name string) *Column { return ColumnNamed(t, name) }

// CheckNamed returns the CHECK constraint with a name, or nil.
func (t *Table) CheckNamed(name string) *Check {
	return find(t.Checks, func(c *Check) bool { return c.Name == name })
}

// ForeignKeyNamed returns the foreign key with a name, or nil.
func (t *Table) ForeignKeyNamed(name string) *ForeignKey {
	return find(t.ForeignKeys, func(k *ForeignKey) bool { return k.Name == name })
}

// PolicyNamed returns the policy with a name, or nil.
func (t *Table) PolicyNamed(name string) *Policy {
	return find(t.Policies, func(p *Policy) bool { return p.Name == name })
}

func find[T any](items []T, test func(*T) bool) *T {
	for i := range items {
		if test(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

// ErrNoColumn is the error for a name that none of a relation's columns has.
func ErrNoColumn(relation Object, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, relation.Head().Name)
}

// Referrers returns the tables that have a foreign key to a table.
func (c *Catalog) Referrers(table types.OID) []*Table {
	return slices.DeleteFunc(DependentsOf[*Table](c, table), func(t *Table) bool {
		return !slices.ContainsFunc(t.ForeignKeys, func(key ForeignKey) bool { return key.Table == table })
	})
}

// ConstraintsNamed returns a schema's constraints with a name, by OID, and says of
// each whether it is deferrable.
func (c *Catalog) ConstraintsNamed(schema types.OID, name string) map[types.OID]bool {
	found := map[types.OID]bool{}
	for object := range c.Children(Relations, schema) {
		switch o := object.(type) {
		case *Index:
			if o.Name == name && o.Constraint != NoConstraint {
				found[o.OID] = false
			}
		case *Table:
			if check := o.CheckNamed(name); check != nil {
				found[check.OID] = false
			} else if key := o.ForeignKeyNamed(name); key != nil {
				found[key.OID] = key.Deferrable
			}
		}
	}
	return found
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
