package catalog

import (
	"slices"

	"dowse/sql/expr"
	"dowse/sql/types"
)

// Column returns the number of the column that the key is, or 0 if it is an
// expression.
func (k IndexKey) Column() ColumnNumber {
	if k.Expr.Kind == expr.Column {
		return ColumnNumber(k.Expr.ID)
	}
	return 0
}

// KeyColumns returns the column that each key is, with 0 for an expression.
func (i *Index) KeyColumns() []ColumnNumber {
	numbers := make([]ColumnNumber, len(i.Keys))
	for place, key := range i.Keys {
		numbers[place] = key.Column()
	}
	return numbers
}

// Exprs returns the index's keys, then its predicate if it has one.
func (i *Index) Exprs() []*expr.Expr {
	var exprs []*expr.Expr
	for _, key := range i.Keys {
		exprs = append(exprs, key.Expr)
	}
	if i.Predicate != nil {
		exprs = append(exprs, i.Predicate)
	}
	return exprs
}

// ColumnsRead returns the columns that the keys and the predicate read. It may repeat one.
func (i *Index) ColumnsRead() (numbers []ColumnNumber) {
	for _, e := range i.Exprs() {
		numbers = append(numbers, ColumnsRead(e)...)
	}
	return numbers
}

// Uses reports whether the index has a column in a key, its predicate or INCLUDE.
func (i *Index) Uses(number ColumnNumber) bool {
	return slices.Contains(i.Included, number) || slices.Contains(i.ColumnsRead(), number)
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

// Indexes returns a table's indexes, oldest first.
func (c *Catalog) Indexes(table types.OID) []*Index {
	var indexes []*Index
	for _, index := range DependentsOf[*Index](c, table) {
		if index.Table == table {
			indexes = append(indexes, index)
		}
	}
	return indexes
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
