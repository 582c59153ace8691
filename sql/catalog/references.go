package catalog

import (
	"slices"

	"dowse/sql/expr"
	"dowse/sql/types"
)

// References returns the OIDs that an object refers to, its parent aside: an
// index's table, a foreign key's table and index, a view's or a policy's sources, the table
// that owns a sequence, users' types, and the relations named in expressions.
// It may repeat one.
func References(object Object) []types.OID {
	var oids []types.OID
	switch o := object.(type) {
	case *Table:
		for _, key := range o.ForeignKeys {
			oids = append(oids, key.Table, key.Index)
		}
		for _, policy := range o.Policies {
			oids = append(oids, policy.References()...)
		}
	case *Index:
		oids = append(oids, o.Table)
	case *View:
		for _, source := range o.Sources {
			oids = append(oids, source.OID)
		}
		for _, literal := range o.Literals {
			if literal.Type == types.RegClass.OID {
				oids = append(oids, types.OID(literal.Value.Int))
			}
		}
	case *Sequence:
		oids = append(oids, o.OwnerTable)
	case *Enum:
		return []types.OID{o.ArrayOID}
	}
	mapParts(object, func(t *types.Type) *types.Type {
		if t.Elem != nil {
			oids = append(oids, t.Elem.OID)
		}
		oids = append(oids, t.OID)
		return t
	}, func(e *expr.Expr) {
		if e.Kind == expr.Const && e.Type.OID == types.RegClass.OID && !e.Value.Null {
			oids = append(oids, types.OID(e.Value.Int))
		}
	})
	return slices.DeleteFunc(oids, func(oid types.OID) bool { return oid < types.FirstUserOID })
}

// withCurrentTypes returns the object with each type replaced by the one that
// the catalog has under its OID.
func (c *Catalog) withCurrentTypes(object Object) Object {
	current := mapParts(object, func(t *types.Type) *types.Type { return c.Type(t.OID) }, nil)
	if table, ok := current.(*Table); ok {
		table.Continues(object.(*Table))
	}
	return current
}

// mapParts returns a copy of the object with its types replaced, and visits
// every node of its expressions on the way, unless visit is nil.
func mapParts(object Object, mapType func(*types.Type) *types.Type, visit func(*expr.Expr)) Object {
	mapExpr := func(root *expr.Expr) *expr.Expr {
		return root.Rewrite(func(e *expr.Expr) *expr.Expr {
			if visit != nil {
				visit(e)
			}
			mapped := *e
			mapped.Type = mapType(e.Type)
			return &mapped
		})
	}
	mapColumns := func(columns []Column) []Column {
		columns = slices.Clone(columns)
		for i := range columns {
			column := &columns[i]
			column.Type = mapType(column.Type)
			column.Default, column.Generated = mapExpr(column.Default), mapExpr(column.Generated)
		}
		return columns
	}
	switch o := object.(type) {
	case *Table:
		table := *o
		table.Columns, table.Checks = mapColumns(o.Columns), slices.Clone(o.Checks)
		for i := range table.Checks {
			table.Checks[i].Condition = mapExpr(table.Checks[i].Condition)
		}
		return &table
	case *View:
		view := *o
		view.Columns = mapColumns(o.Columns)
		return &view
	case *Index:
		index := *o
		index.Keys, index.Predicate = slices.Clone(o.Keys), mapExpr(o.Predicate)
		for i := range index.Keys {
			index.Keys[i].Expr = mapExpr(index.Keys[i].Expr)
		}
		return &index
	case *Sequence:
		sequence := *o
		sequence.Type = mapType(o.Type)
		return &sequence
	}
	return object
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
