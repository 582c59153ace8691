package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

func (d *definer) createDatabase(n *pg.CreatedbStmt) {
	d.Command, d.StandAlone = "CREATE DATABASE", "CREATE DATABASE"
	step := &bound.CreateDatabase{NewName: bound.NewName{Name: n.Dbname}}
	for _, node := range n.Options {
		option := node.GetDefElem()
		if option.Arg == nil {
			continue // DEFAULT
		}
		value := d.textOption(option)
		if option.Defname == "owner" {
			step.Owner = d.roleNamed(value)
		} else if !slices.ContainsFunc(databaseOptions[option.Defname], func(v string) bool { return strings.EqualFold(v, value) }) {
			panic(d.unsupported(option.Location, `%s "%s"`, strings.ToUpper(option.Defname), value).
				hint("Every database starts empty, is in UTF-8, and orders text by code point."))
		}
	}
	d.add(step)
}

// databaseOptions lists the values that describe what every database is anyway.
var databaseOptions = map[string][]string{
	"template": {"template0", "template1"}, "encoding": {"utf8", "utf-8", "unicode"}, "tablespace": {"pg_default"},
	"locale": byteOrderCollations, "lc_collate": byteOrderCollations, "lc_ctype": byteOrderCollations,
	"builtin_locale": byteOrderCollations, "locale_provider": {"libc", "builtin"}, "strategy": {"wal_log", "file_copy"},
	"connection_limit": {"-1"}, "allow_connections": {"true"}, "is_template": {"false"},
}

func (d *definer) createSchema(n *pg.CreateSchemaStmt) {
	d.Command = "CREATE SCHEMA"
	d.refuse(n.SchemaElts != nil, nowhere, "a statement inside CREATE SCHEMA")
	name := n.Schemaname
	if name == "" {
		name = d.role(n.Authrole).Name
	}
	d.checkSchemaName(name)
	d.add(&bound.CreateSchema{NewName: bound.NewName{Parent: d.env.Database, Name: name, IfNotExists: n.IfNotExists}, Owner: d.role(n.Authrole)})
}

func (b *binder) checkSchemaName(name string) {
	if strings.HasPrefix(name, "pg_") {
		panic(b.errorAt(nowhere, sqlerr.ReservedName, `unacceptable schema name "%s"`, name).
			detail(`The prefix "pg_" is reserved for system schemas.`))
	}
	if name == informationSchema {
		panic(b.errorAt(nowhere, sqlerr.DuplicateSchema, `schema "%s" already exists`, name))
	}
}

// builtInExtensions are in every database. Dumps name plpgsql whether or not they use it,
// and ORMs create the last two for their random keys.
var builtInExtensions = []string{"vector", "plpgsql", "uuid-ossp", "pgcrypto"}

func (d *definer) createExtension(n *pg.CreateExtensionStmt) {
	d.Command = "CREATE EXTENSION"
	if !slices.Contains(builtInExtensions, n.Extname) {
		panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, `extension "%s" is not available`, n.Extname))
	}
	if n.Extname == "uuid-ossp" || n.Extname == "pgcrypto" {
		d.notice(`extension "%s" adds nothing: uuid_generate_v4 and gen_random_uuid are built in, and its other functions are missing`, n.Extname)
	}
	for _, node := range n.Options {
		if option := node.GetDefElem(); option.Defname == "schema" {
			d.checkRoutineSchema(d.textOption(option), nowhere)
		}
	}
}

func (d *definer) updateExtension(n *pg.AlterExtensionStmt) {
	d.Command = "ALTER EXTENSION"
	if !slices.Contains(builtInExtensions, n.Extname) {
		panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `extension "%s" does not exist`, n.Extname))
	}
	d.notice(`extension "%s" is built in, and keeps its version`, n.Extname)
}

// dropExtensions lets a script that cleans up after itself go on, as pg_restore --clean does.
func (d *definer) dropExtensions(n *pg.DropStmt) {
	for _, name := range identifiers(n.Objects) {
		switch builtIn := slices.Contains(builtInExtensions, name); {
		case builtIn && cascades(n.Behavior):
			panic(d.unsupported(nowhere, `DROP EXTENSION %s CASCADE`, name).hint("It is built in. Drop the columns that use it instead."))
		case builtIn:
			d.notice(`extension "%s" is built in, and stays`, name)
		case n.MissingOk:
			d.notice(`extension "%s" does not exist, skipping`, name)
		default:
			panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `extension "%s" does not exist`, name))
		}
	}
}

func (d *definer) createEnum(n *pg.CreateEnumStmt) {
	d.Command = "CREATE TYPE"
	schema, name := d.splitName(identifiers(n.TypeName), nowhere)
	d.add(&bound.CreateEnum{NewName: bound.NewName{Parent: d.creationSchema(schema, nowhere), Name: name}, Labels: identifiers(n.Vals)})
}

func (d *definer) alterEnum(n *pg.AlterEnumStmt) {
	d.Command = "ALTER TYPE"
	enum := d.enumNamed(n.TypeName)
	if n.OldVal != "" {
		d.add(&bound.RenameLabel{Enum: enum, From: n.OldVal, To: n.NewVal})
		return
	}
	step := &bound.AddLabel{Enum: enum, Label: n.NewVal, After: n.NewValIsAfter, IfNotExists: n.SkipIfNewValExists}
	if n.NewValNeighbor != "" || !n.NewValIsAfter {
		step.Neighbor = &n.NewValNeighbor
	}
	d.add(step)
}

func (d *definer) rename(n *pg.RenameStmt) {
	step := &bound.Rename{Name: n.Newname}
	kind, name := n.RenameType, n.Object
	switch kind {
	case pg.ObjectType_OBJECT_ROLE:
		d.renameRole(n)
		return
	case pg.ObjectType_OBJECT_POLICY:
		d.renamePolicy(n)
		return
	case pg.ObjectType_OBJECT_COLUMN:
		d.checkColumnName(n.Newname)
		kind, step.Column = n.RelationType, n.Subname
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
		kind, step.Constraint = pg.ObjectType_OBJECT_TABLE, n.Subname
	case pg.ObjectType_OBJECT_SCHEMA:
		d.checkSchemaName(n.Newname)
		name = pg.MakeStrNode(n.Subname)
	}
	if step.Object = d.altered(kind, n.Relation, name, n.MissingOk); step.Object == nil {
		return
	}
	if step.Constraint != "" {
		as[*catalog.Table](d.binder, step.Object)
	}
	d.add(step)
}

func (d *definer) setSchema(n *pg.AlterObjectSchemaStmt) {
	object := d.altered(n.ObjectType, n.Relation, n.Object, n.MissingOk)
	if _, isIndex := object.(*catalog.Index); isIndex {
		panic(d.errorAt(nowhere, sqlerr.WrongObjectType, `cannot change schema of index "%s"`, object.Head().Name).
			hint("Change the schema of the table instead."))
	} else if object != nil {
		d.add(&bound.SetSchema{Object: object, Schema: catalog.Get[*catalog.Schema](d.Catalog, d.creationSchema(n.Newschema, nowhere))})
	}
}

func (d *definer) setOwner(n *pg.AlterOwnerStmt) {
	d.add(&bound.SetOwner{Object: d.altered(n.ObjectType, n.Relation, n.Object, false), Owner: d.role(n.Newowner)})
}

func (d *definer) comment(n *pg.CommentStmt) {
	kind := kindOf(n.Objtype)
	d.Command = "COMMENT ON " + strings.ToUpper(kind) // for the error, if the kind is not supported
	step := &bound.Comment{Text: n.Comment}
	switch kind {
	case "policy":
		d.commentOnPolicy(n)
		return
	case "column":
		step.Object, step.Column = d.member(identifiers(n.Object.GetList().Items))
	case "tabconstraint":
		step.Object, step.Constraint = d.member(identifiers(n.Object.GetList().Items))
		as[*catalog.Table](d.binder, step.Object)
	default:
		if extension := n.Object.GetString_().GetSval(); kind == "extension" && slices.Contains(builtInExtensions, extension) {
			d.Command = "COMMENT"
			d.notice(`extension "%s" is built in, and keeps its own comment`, extension)
			return
		}
		if step.Object = d.objectNamed(kind, n.Object); catalog.KindOf(step.Object) != kind {
			panic(d.wrongKind(step.Object, kind))
		}
	}
	d.Command = "COMMENT"
	d.add(step)
}
