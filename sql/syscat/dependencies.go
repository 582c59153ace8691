package syscat

import (
	"cmp"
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

	const commentColumns = `objoid oid, classoid oid, objsubid int4, description text`
	description := table(2609, "pg_description", commentColumns).from(func(r *rows) {
		r.add(vectorExtension, extensionClass, 0, vectorComment)
	})
	fromEach(description, func(r *rows, object catalog.Object) {
		r.comments(object, func(of address, comment string) {
			if of.class != roleClass && of.class != databaseClass {
				r.add(of.oid, of.class, of.column, comment)
			}
		})
	})
	fromEach(table(2396, "pg_shdescription", `objoid oid, classoid oid, description text`), func(r *rows, object catalog.Object) {
		if h := object.Head(); h.Parent == 0 && h.OID >= types.FirstUserOID && h.Comment != "" {
			r.add(h.OID, addressOf(object).class, h.Comment)
		}
	}, "objoid")
}

// comments visits the comments on an object and on its parts.
func (e *env) comments(object catalog.Object, visit func(of address, comment string)) {
	report := func(of address, comment string) {
		if comment != "" {
			visit(of, comment)
		}
	}
	report(addressOf(object), commentOn(object))
	for _, c := range catalog.ColumnsOf(object) {
		report(address{relationClass, object.Head().OID, c.Number}, c.Comment)
	}
	if t, ok := object.(*catalog.Table); ok {
		for _, c := range e.constraintsOf(t) {
			report(address{class: constraintClass, oid: c.oid}, c.comment)
		}
		for _, p := range t.Policies {
			report(address{class: policyClass, oid: p.OID}, p.Comment)
		}
	}
}

func commentOn(object catalog.Object) string {
	// pg_dump writes a COMMENT for a public schema that has any other.
	if schema, ok := object.(*catalog.Schema); ok && schema.Name == "public" {
		return cmp.Or(schema.Comment, "standard public schema")
	}
	return object.Head().Comment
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
		if owner := get[*catalog.Table](r.env, o.OwnerTable); owner != nil {
			kind := either[byte](r.catalog.IdentitySequence(owner, o.OwnerColumn) == o, internal, automatic)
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
