package ddl

import (
	"cmp"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/types"
)

// part is something that can be dropped: an object, or a table's column, a
// column's default or embedding, or a check, a foreign key or a policy.
type part struct {
	object     types.OID
	column     catalog.ColumnNumber
	isDefault  bool
	constraint string
	policy     string
}

// dependent is a part that cannot stay once another is gone.
type dependent struct {
	part
	// automatic means that it goes without CASCADE, as a table's index does.
	automatic bool
}

// dependentsOf returns the parts that depend directly on one.
func dependentsOf(c *catalog.Catalog, p part) []dependent {
	switch object := c.Object(p.object); {
	case p.isDefault || p.constraint != "" || p.policy != "":
		return nil
	case p.column != 0:
		return columnDependents(c, object.(*catalog.Table), p.column)
	default:
		return slices.Concat(children(c, object), users(c, object), wordTableUsers(c, object))
	}
}

// children returns a database's schemas, and those of a schema's objects that do
// not belong to a table.
func children(c *catalog.Catalog, parent catalog.Object) (found []dependent) {
	for _, namespace := range []catalog.Namespace{catalog.Schemas, catalog.Types, catalog.Relations} {
		for child := range c.Children(namespace, parent.Head().OID) {
			sequence, _ := child.(*catalog.Sequence)
			if _, isIndex := child.(*catalog.Index); !isIndex && (sequence == nil || sequence.OwnerTable == 0) {
				found = append(found, dependent{part: part{object: child.Head().OID}})
			}
		}
	}
	slices.SortFunc(found, func(a, b dependent) int { return cmp.Compare(a.object, b.object) })
	return found
}

// users returns the parts that refer to a whole object.
func users(c *catalog.Catalog, object catalog.Object) (found []dependent) {
	oid := object.Head().OID
	for _, user := range c.Dependents(oid) {
		whole := part{object: user.Head().OID}
		switch u := user.(type) {
		case *catalog.Table:
			for _, p := range partsUsing(u, object) {
				found = append(found, dependent{part: p})
			}
		case *catalog.Index:
			found = append(found, dependent{whole, u.Table == oid})
		case *catalog.Sequence:
			found = append(found, dependent{whole, true})
		default:
			found = append(found, dependent{part: whole})
		}
	}
	return found
}

func partsUsing(table *catalog.Table, object catalog.Object) (parts []part) {
	oid := object.Head().OID
	for _, column := range table.Columns {
		if catalog.IsOfType(column.Type, oid) || catalog.Mentions(column.Generated, object) {
			parts = append(parts, part{object: table.OID, column: column.Number})
		} else if catalog.Mentions(column.Default, object) {
			parts = append(parts, part{object: table.OID, column: column.Number, isDefault: true})
		}
	}
	for _, check := range table.Checks {
		if catalog.Mentions(check.Condition, object) {
			parts = append(parts, part{object: table.OID, constraint: check.Name})
		}
	}
	for _, key := range table.ForeignKeys {
		if key.Table == oid || key.Index == oid {
			parts = append(parts, part{object: table.OID, constraint: key.Name})
		}
	}
	return append(parts, policiesThat(table, func(p *catalog.Policy) bool { return slices.Contains(p.References(), oid) })...)
}

func reads(e *expr.Expr, number catalog.ColumnNumber) bool {
	return slices.Contains(catalog.ColumnsRead(e), number)
}

func columnDependents(c *catalog.Catalog, table *catalog.Table, number catalog.ColumnNumber) (found []dependent) {
	add := func(applies bool, p part, automatic bool) {
		if applies {
			found = append(found, dependent{p, automatic})
		}
	}
	for _, column := range table.Columns {
		add(reads(column.Generated, number), part{object: table.OID, column: column.Number}, false)
		add(column.Embedding != nil && column.Embedding.From == number, part{object: table.OID, column: column.Number, isDefault: true}, false)
	}
	for _, check := range table.Checks {
		add(reads(check.Condition, number), part{object: table.OID, constraint: check.Name}, true)
	}
	for _, key := range table.ForeignKeys {
		add(slices.Contains(key.Columns, number), part{object: table.OID, constraint: key.Name}, true)
	}
	for _, user := range c.Dependents(table.OID) {
		whole := part{object: user.Head().OID}
		switch u := user.(type) {
		case *catalog.Table:
			for _, key := range u.ForeignKeys {
				add(key.Table == table.OID && slices.Contains(key.ReferencedColumns, number), part{object: u.OID, constraint: key.Name}, false)
			}
			for _, p := range policiesThat(u, func(p *catalog.Policy) bool { return p.Reads(table.OID, number) }) {
				add(true, p, false)
			}
		case *catalog.Index:
			add(u.Table == table.OID && u.Uses(number), whole, true)
		case *catalog.Sequence:
			add(u.OwnerColumn == number, whole, true)
		case *catalog.View:
			add(u.Reads(table.OID, number), whole, false)
		}
	}
	return found
}

// describe names a part in a message, as in "column id of table docs".
func (r *runner) describe(p part) string {
	object := r.catalog().Object(p.object)
	if index, ok := object.(*catalog.Index); ok && index.Constraint != catalog.NoConstraint {
		return r.describe(part{object: index.Table, constraint: index.Name})
	}
	whole := catalog.KindOf(object) + " " + r.visibleName(object)
	switch {
	case p.constraint != "":
		return "constraint " + p.constraint + " on " + whole
	case p.policy != "":
		return "policy " + p.policy + " on " + whole
	case p.column == 0:
		return whole
	}
	column := "column " + catalog.ColumnsOf(object)[p.column-1].Name + " of " + whole
	if p.isDefault && catalog.ColumnsOf(object)[p.column-1].Embedding != nil {
		return "embedding of " + column
	}
	if p.isDefault {
		return "default value for " + column
	}
	return column
}

// visibleName returns an object's name, with its schema if the search path needs it.
func (r *runner) visibleName(object catalog.Object) string {
	kind := map[catalog.Namespace]*types.Type{catalog.Relations: types.RegClass, catalog.Types: types.RegType}[catalog.NamespaceOf(object)]
	if kind == nil {
		return object.Head().Name
	}
	if name, ok := r.env.Context.Names.ObjectName(kind, object.Head().OID); ok {
		return name
	}
	return parser.QuoteName(object.Head().Name)
}
