package syscat

import (
	"cmp"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

func init() {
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
	defineCommentFunctions()
}

func defineCommentFunctions() {
	comment := func(c caller, oid types.OID, class string, column int64) (found any) {
		owner := c.object(oid)
		if class == "pg_constraint" {
			constraint, ok := c.constraint(oid)
			return when(ok && constraint.comment != "", constraint.comment)
		} else if class == "pg_policy" {
			return c.policyComment(oid)
		} else if oid == vectorExtension {
			return vectorComment
		} else if owner == nil || class != "" && c.nameOf(addressOf(owner).class) != class {
			return nil
		}
		for _, c := range catalog.ColumnsOf(owner) {
			if int64(c.Number) == column {
				return when(c.Comment != "", c.Comment)
			}
		}
		return when(column == 0 && commentOn(owner) != "", commentOn(owner))
	}
	ofObject := func(c caller, args []types.Value) any { return comment(c, oidOf(args[0]), args[1].Str, 0) }
	define("obj_description(oid, name) text", ofObject)
	define("shobj_description(oid, name) text", ofObject)
	define("obj_description(oid) text", func(c caller, args []types.Value) any { return comment(c, oidOf(args[0]), "", 0) })
	define("col_description(oid, int4) text", func(c caller, args []types.Value) any { return comment(c, oidOf(args[0]), "pg_class", args[1].Int) })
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

func (e *env) policyComment(oid types.OID) any {
	for object := range e.catalog.Objects() {
		if t, ok := object.(*catalog.Table); ok && e.inDatabase(t) {
			if i := slices.IndexFunc(t.Policies, func(p catalog.Policy) bool { return p.OID == oid }); i >= 0 {
				return when(t.Policies[i].Comment != "", t.Policies[i].Comment)
			}
		}
	}
	return nil
}
