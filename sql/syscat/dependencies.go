package syscat

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
)

// address names an object as pg_depend and pg_description do: by the system
// table that lists it, its OID and a column's number.
type address struct {
	class, oid types.OID
	column     catalog.ColumnNumber
}

func addressOf(object catalog.Object) address {
	classes := [...]types.OID{
		catalog.Roles: roleClass, catalog.Databases: databaseClass, catalog.Schemas: schemaClass,
		catalog.Relations: relationClass, catalog.Types: typeClass,
	}
	return address{class: classes[catalog.NamespaceOf(object)], oid: object.Head().OID}
}

// The kinds of dependency.
const (
	normal    = 'n' // blocks a DROP without CASCADE
	automatic = 'a' // is dropped along
	internal  = 'i' // is a part
	member    = 'e' // belongs to an extension
)

func (r *rows) depend(from, on address, kind byte) {
	r.add(from.class, from.oid, from.column, on.class, on.oid, on.column, kind)
}

// vectorExtension is the OID of pgvector, whose types are built in.
const vectorExtension = types.FirstExtensionOID

func init() {
	depend := table(2608, "pg_depend", `classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4,
		deptype char`).from(func(r *rows) {
		for _, t := range types.All() {
			if isExtensionType(t) {
				r.depend(address{class: typeClass, oid: t.OID}, address{class: extensionClass, oid: vectorExtension}, member)
			}
		}
	})
	fromEach(depend, addDependencies)
}

func addDependencies(r *rows, object catalog.Object) {
	h, self := object.Head(), addressOf(object)
	if _, isIndex := object.(*catalog.Index); !isIndex && h.OID >= types.FirstUserOID && (self.class == relationClass || self.class == typeClass) {
		r.depend(self, address{class: schemaClass, oid: h.Parent}, normal)
	}
	for _, c := range catalog.ColumnsOf(object) {
		r.dependOnType(address{relationClass, h.OID, c.Number}, c.Type)
	}
	switch o := object.(type) {
	case *catalog.Table:
		addTableDependencies(r, o)
	case *catalog.Index:
		if o.Constraint != catalog.NoConstraint {
			r.depend(self, address{class: constraintClass, oid: o.OID}, internal)
		} else {
			r.depend(self, address{class: relationClass, oid: o.Table}, automatic)
		}
	case *catalog.Sequence:
		if o.OwnerTable != 0 {
			kind := either[byte](r.catalog.IsIdentity(o), internal, automatic)
			r.depend(self, address{relationClass, o.OwnerTable, o.OwnerColumn}, kind)
		}
	case *catalog.Enum:
		r.depend(address{class: typeClass, oid: o.ArrayOID}, self, internal)
	case *catalog.View:
		rule := address{class: ruleClass, oid: o.OID}
		r.depend(rule, self, internal)
		for _, oid := range slices.Compact(slices.Sorted(slices.Values(catalog.References(o)))) {
			if source := r.object(oid); kindOf(source) == 'i' { // the primary key that its GROUP BY relies on
				r.depend(rule, address{class: constraintClass, oid: oid}, normal)
			} else if source != nil {
				r.depend(rule, addressOf(source), normal)
			}
		}
	}
}

func addTableDependencies(r *rows, t *catalog.Table) {
	for i := range t.Columns {
		if c := &t.Columns[i]; defaultOf(c) != nil {
			self := address{class: defaultClass, oid: memberOID(t.OID, c.Number)}
			r.depend(self, address{relationClass, t.OID, c.Number}, either[byte](c.Generated != nil, internal, automatic))
			r.dependOnMentions(self, defaultOf(c))
		}
	}
	for _, c := range r.constraintsOf(t) {
		self := address{class: constraintClass, oid: c.oid}
		for _, number := range c.columns {
			r.depend(self, address{relationClass, t.OID, number}, automatic)
		}
		if c.check != nil {
			r.dependOnMentions(self, c.check.Condition)
		} else if c.foreign != nil {
			r.depend(self, address{class: relationClass, oid: c.foreign.Index}, normal)
			for _, number := range c.foreign.ReferencedColumns {
				r.depend(self, address{relationClass, c.foreign.Table, number}, normal)
			}
		}
	}
}

func (r *rows) dependOnType(from address, t *types.Type) {
	if t.OID >= types.FirstExtensionOID {
		r.depend(from, address{class: typeClass, oid: t.OID}, normal)
	}
}

// dependOnMentions adds the relations and types of an expression's constants.
func (r *rows) dependOnMentions(from address, root *expr.Expr) {
	root.Walk(func(e *expr.Expr) {
		if e.Kind != expr.Const || e.Value.Null {
			return
		}
		if r.dependOnType(from, e.Type); e.Type == types.RegClass {
			r.depend(from, address{class: relationClass, oid: types.OID(e.Value.Int)}, normal)
		}
	})
}
