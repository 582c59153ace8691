package syscat

import (
	"cmp"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// env is the state in which rows are derived and definitions printed.
type env struct {
	ctx     *function.Context
	session Session
	scope   Scope
	catalog *catalog.Catalog
	// err is the first error met. What is derived after it is discarded.
	err error
}

func newEnv(ctx *function.Context) *env {
	session := ctx.Session.(Session)
	scope := session.Scope()
	return &env{ctx: ctx, session: session, scope: scope, catalog: scope.Catalog}
}

func (e *env) check(err error) { e.err = cmp.Or(e.err, err) }

// object returns the object with an OID if this database can see it, or nil.
func (e *env) object(oid types.OID) catalog.Object {
	if object := Object(e.catalog, oid); object != nil && e.inDatabase(object) {
		return object
	}
	return nil
}

func get[T catalog.Object](e *env, oid types.OID) T {
	object, _ := e.object(oid).(T)
	return object
}

func (e *env) inDatabase(object catalog.Object) bool {
	return e.catalog.Sees(e.scope.Database.OID, object)
}

func (e *env) typeOf(oid types.OID) *types.Type { return e.catalog.TypeIn(e.scope.Database.OID, oid) }

// nameOf returns the name of the object with an OID, which exists.
func (e *env) nameOf(oid types.OID) string { return Object(e.catalog, oid).Head().Name }

func (e *env) schemaOf(object catalog.Object) string { return e.nameOf(object.Head().Parent) }

// systemOwner owns what is built in.
func (e *env) systemOwner() types.OID { return e.catalog.FounderOID() }

func (e *env) ownerOf(object catalog.Object) types.OID {
	return cmp.Or(object.Head().Owner, e.systemOwner())
}

// extensionSchema is where the vector types appear to be: public, where their
// clients look for them.
func (e *env) extensionSchema() types.OID {
	if public := e.catalog.Named(catalog.Schemas, e.scope.Database.OID, "public"); public != nil {
		return public.Head().OID
	}
	return SystemSchema.OID
}

func (e *env) isOnPath(schema types.OID) bool {
	return schema == SystemSchema.OID || slices.Contains(e.scope.SearchPath, schema)
}

// isVisible reports whether a relation's or a type's bare name means it.
func (e *env) isVisible(object catalog.Object) bool {
	h, namespace := object.Head(), catalog.NamespaceOf(object)
	if system := Lookup("", h.Name); system != nil && namespace == catalog.Relations {
		return system == object
	}
	if namespace == catalog.Types && types.ByName(h.Name) != nil {
		return false
	}
	for _, schema := range e.scope.SearchPath {
		if found := e.catalog.Named(namespace, schema, h.Name); found != nil {
			return found.Head().OID == h.OID
		}
	}
	return false
}

// qualifiedName spells an object's name with its schema.
func (e *env) qualifiedName(object catalog.Object) string {
	schema := either(object.Head().Parent == e.scope.TempSchema, "pg_temp", e.schemaOf(object))
	return parser.QuoteName(schema) + "." + parser.QuoteName(object.Head().Name)
}

// shortName spells an object's name, with its schema if the search path needs it.
func (e *env) shortName(object catalog.Object) string {
	if e.isVisible(object) {
		return parser.QuoteName(object.Head().Name)
	}
	return e.qualifiedName(object)
}

// extensionName spells the name of something that pgvector defines.
func (e *env) extensionName(name string) string {
	if schema := e.extensionSchema(); !e.isOnPath(schema) {
		return e.nameOf(schema) + "." + name
	}
	return name
}

func isExtensionType(t *types.Type) bool {
	return t.OID >= types.FirstExtensionOID && t.OID < types.FirstUserOID
}

// routineSchema returns the schema that a function must be named with, if any.
// Here any schema will do, but a dump must restore into Postgres too.
func (e *env) routineSchema(f *function.Func) string {
	if schema := e.extensionSchema(); !e.isOnPath(schema) && IsExtensionRoutine(f) {
		return e.nameOf(schema)
	}
	return ""
}

// IsExtensionRoutine reports whether a function or operator is one of pgvector's.
func IsExtensionRoutine(f *function.Func) bool {
	return slices.ContainsFunc(f.Args, isExtensionType) || slices.Contains([]string{"<~>", "<%>", "hamming_distance", "jaccard_distance"}, f.Name)
}

// typeName spells a type as format_type does.
func (e *env) typeName(t *types.Type, modifier int32) string {
	switch {
	case t.Elem != nil && t.Elem.Array == t:
		return e.typeName(t.Elem, modifier) + "[]"
	case isExtensionType(t):
		return e.extensionName(types.FormatName(t, modifier))
	}
	if enum := get[*catalog.Enum](e, t.OID); enum != nil {
		return e.shortName(enum)
	}
	return types.FormatName(t, modifier)
}

// schemaOfType returns the OID of the schema that a type is in.
func (e *env) schemaOfType(t *types.Type) types.OID {
	if enum := get[*catalog.Enum](e, t.Base().OID); enum != nil {
		return enum.Parent
	} else if isExtensionType(t) {
		return e.extensionSchema()
	}
	return SystemSchema.OID
}

// columnsOf returns the columns of any relation, the dropped ones too.
func (e *env) columnsOf(object catalog.Object) []catalog.Column {
	switch o := object.(type) {
	case *Relation:
		return o.Columns
	case *catalog.Sequence:
		return SequenceColumns
	case *catalog.Index:
		return indexColumns(o, e.tableOf(o))
	}
	return catalog.ColumnsOf(object)
}

func (e *env) tableOf(index *catalog.Index) *catalog.Table {
	return catalog.Get[*catalog.Table](e.catalog, index.Table)
}

// memberOID returns an OID for the nth part of an object, such as a column's default.
func memberOID[N ~int | ~int32](owner types.OID, n N) types.OID {
	const moreThanColumns = 1601
	return owner*moreThanColumns + types.OID(n)
}

// named resolves a name as a type such as regclass reads it.
func (e *env) named(kind *types.Type, name string) catalog.Object {
	oid, err := e.ctx.Names.ObjectOID(kind, name)
	e.check(err)
	return e.object(oid)
}

func (e *env) databaseNamed(name string) *catalog.Database {
	database, _ := e.catalog.Named(catalog.Databases, 0, name).(*catalog.Database)
	if database == nil {
		e.check(sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name))
	}
	return database
}
