package syscat

import (
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/types"
	"dowse/sql/types/tsearch"
)

// The OIDs of Postgres's own collations.
const (
	defaultCollation types.OID = 100
	cCollation       types.OID = 950
	posixCollation   types.OID = 951
)

func init() {
	pgType := table(typeClass, "pg_type", `oid oid, typname name, typnamespace oid, typowner oid, typlen int2, typbyval bool,
		typtype char, typcategory char, typispreferred bool, typisdefined bool = t, typdelim char, typrelid oid = 0,
		typsubscript regproc = 0, typelem oid, typarray oid, typinput regproc, typoutput regproc, typreceive regproc,
		typsend regproc, typmodin regproc = 0, typmodout regproc = 0, typanalyze regproc = 0, typalign char, typstorage char,
		typnotnull bool = f, typbasetype oid = 0, typtypmod int4 = -1, typndims int4 = 0, typcollation oid,
		typdefaultbin text = null, typdefault text = null, typacl text[]`).from(func(r *rows) {
		for _, t := range types.All() {
			if r.needs(t.OID, t.Name) {
				addType(r, t, r.systemOwner())
			}
		}
	})
	fromEach(pgType, func(r *rows, enum *catalog.Enum) {
		addType(r, enum.Type, r.ownerOf(enum))
		addType(r, enum.Type.Array, r.ownerOf(enum))
	}, "oid")

	fromEach(table(3501, "pg_enum", `oid oid, enumtypid oid, enumsortorder float4, enumlabel name`), func(r *rows, enum *catalog.Enum) {
		for i, label := range enum.Labels {
			r.add(memberOID(enum.OID, i), enum.OID, label.Order, label.Name)
		}
	}, "enumtypid")

	table(2605, "pg_cast", `oid oid, castsource oid, casttarget oid, castfunc oid = 0, castcontext char, castmethod char`).from(addCasts)

	table(3602, "pg_ts_config", `oid oid, cfgname name, cfgnamespace oid = 11, cfgowner oid, cfgparser oid = 0`).from(func(r *rows) {
		for _, config := range tsearch.Configs {
			r.add(config.OID, config.Name, r.systemOwner())
		}
	})

	table(3456, "pg_collation", `oid oid, collname name, collnamespace oid = 11, collowner oid, collprovider char,
		collisdeterministic bool = t, collencoding int4 = -1, collcollate text, collctype text, colliculocale text = null,
		collversion text = null`).from(func(r *rows) {
		r.add(defaultCollation, "default", r.systemOwner(), 'd', nil, nil)
		r.add(cCollation, "C", r.systemOwner(), 'c', "C", "C")
		r.add(posixCollation, "POSIX", r.systemOwner(), 'c', "POSIX", "POSIX")
	})
}

func addType(r *rows, t *types.Type, owner types.OID) {
	var acl catalog.ACL
	if enum := get[*catalog.Enum](r.env, t.OID); enum != nil {
		acl = enum.ACL
	}
	kind := 'b'
	if t.Category == types.EnumCategory {
		kind = 'e'
	} else if t.Category == types.PseudoCategory || t == types.Unknown {
		kind = 'p'
	}
	var element, array types.OID
	if t.Elem != nil {
		element = t.Elem.OID
	}
	if t.Array != nil {
		array = t.Array.OID
	}
	codec := func(direction string) types.OID { return routines().byName[codecName(t, direction)] }
	r.add(t.OID, t.Name, r.schemaOfType(t), owner, t.Size, isByValue(t), kind, t.Category, t.Preferred, ',', element, array,
		codec("in"), codec("out"), codec("recv"), codec("send"), alignmentOf(t), storageOf(t), collationOf(t), r.spell(acl))
}

// addCasts lists the casts, but for those that any type has to and from text.
func addCasts(r *rows) {
	for _, from := range types.All() {
		for _, to := range types.All() {
			if cast, ok := function.FindCast(from, to); ok && from != to && (cast.Func == nil || cast.Func.Returns == to) {
				r.add(r.count+1, from.OID, to.OID, "iae"[cast.Context], either(cast.Func == nil, 'b', 'f'))
			}
		}
	}
}

// The next three describe how Postgres would lay out a value, which some clients check.

func isByValue(t *types.Type) bool { return t.Size > 0 && t.Size <= 8 }

func alignmentOf(t *types.Type) byte {
	switch {
	case t.Size == 1 || t == types.Name || t == types.UUID:
		return 'c'
	case t.Size == 2:
		return 's'
	case t.Base().Size >= 8:
		return 'd'
	}
	return 'i'
}

func storageOf(t *types.Type) byte {
	if t == types.Numeric {
		return 'm'
	}
	return either[byte](t.Size == -1, 'x', 'p')
}

func collationOf(t *types.Type) types.OID {
	t = t.Base()
	if t == types.Name {
		return cCollation
	}
	return either(t.Category == types.StringCategory, defaultCollation, 0)
}
