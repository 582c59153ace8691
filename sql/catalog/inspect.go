package catalog

import (
	"cmp"
	"slices"

	"dowse/sql/expr"
	"dowse/sql/types"
)

// KindOf returns the word for an object's kind, as in messages.
func KindOf(object Object) string {
	switch object.(type) {
	case *Role:
		return "role"
	case *Database:
		return "database"
	case *Schema:
		return "schema"
	case *Table:
		return "table"
	case *Index:
		return "index"
	case *View:
		return "view"
	case *Sequence:
		return "sequence"
	case *Routine:
		return "function"
	case *Enum:
		return "type"
	}
	return "relation"
}

// ColumnsOf returns the columns of a table or a view, and nil for other objects.
func ColumnsOf(object Object) []Column {
	switch o := object.(type) {
	case *Table:
		return o.Columns
	case *View:
		return o.Columns
	}
	return nil
}

// ColumnsRead returns the columns that a stored expression reads, each once.
func ColumnsRead(e *expr.Expr) []ColumnNumber {
	var numbers []ColumnNumber
	e.Walk(func(node *expr.Expr) {
		if number := ColumnNumber(node.ID); node.Kind == expr.Column && number > 0 && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	})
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

// Uses reports whether the index has a column in a key, its predicate or INCLUDE.
func (i *Index) Uses(number ColumnNumber) bool {
	return slices.Contains(i.Included, number) ||
		slices.ContainsFunc(i.Exprs(), func(e *expr.Expr) bool { return slices.Contains(ColumnsRead(e), number) })
}

// IsTemporary reports whether an object is in a temporary schema.
func (c *Catalog) IsTemporary(object Object) bool {
	schema := Get[*Schema](c, object.Head().Parent)
	return schema != nil && schema.Temporary
}

// OwnedSequences returns the sequences that are dropped with a table's column,
// or with any of its columns if number is 0.
func (c *Catalog) OwnedSequences(table types.OID, number ColumnNumber) []*Sequence {
	return slices.DeleteFunc(DependentsOf[*Sequence](c, table), func(s *Sequence) bool {
		return number != 0 && s.OwnerColumn != number
	})
}

// IdentitySequence returns an identity column's sequence, and nil for another column.
func (c *Catalog) IdentitySequence(table *Table, number ColumnNumber) *Sequence {
	if column := table.Column(number); column.Identity != NoIdentity {
		for _, sequence := range c.OwnedSequences(table.OID, number) {
			if Mentions(column.Default, sequence) {
				return sequence
			}
		}
	}
	return nil
}

// Mentions reports whether an expression uses a type or names a relation.
func Mentions(e *expr.Expr, object Object) bool {
	oid := object.Head().OID
	return e.Contains(func(e *expr.Expr) bool {
		return IsOfType(e.Type, oid) || e.Kind == expr.Const && e.Type.OID == types.RegClass.OID && e.Value.Int == int64(oid)
	})
}

// IsOfType reports whether t is the type with an OID, or an array of it.
func IsOfType(t *types.Type, oid types.OID) bool {
	return t.OID == oid || t.Elem != nil && t.Elem.OID == oid
}

// Sees reports whether a database's connections can reach an object: one of its own,
// or one that all databases share. OIDs are easily guessed.
func (c *Catalog) Sees(database types.OID, object Object) bool {
	h := object.Head()
	if h.Parent < types.FirstUserOID || h.Parent == database {
		return true
	}
	parent := c.Object(h.Parent)
	return parent != nil && parent.Head().Parent == database
}

// ObjectIn is Object for what a database sees.
func (c *Catalog) ObjectIn(database, oid types.OID) Object {
	if object := c.Object(oid); object != nil && c.Sees(database, object) {
		return object
	}
	return nil
}

// TypeIn is Type for what a database sees.
func (c *Catalog) TypeIn(database, oid types.OID) *types.Type {
	t := c.Type(oid)
	if oid >= types.FirstUserOID && t != nil && c.ObjectIn(database, cmp.Or(t.Elem, t).OID) == nil {
		return nil
	}
	return t
}
