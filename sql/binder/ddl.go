package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// definer collects the steps of a statement that changes the catalog.
type definer struct {
	*binder
	bound.Definition
}

// definition binds a statement that changes the catalog.
func (b *binder) definition(node *pg.Node) bound.Statement {
	d := &definer{binder: b, Definition: bound.Definition{Catalog: b.env.Catalog}}
	switch n := node.Node.(type) {
	case *pg.Node_CreateStmt:
		d.createTable(n.CreateStmt)
	case *pg.Node_IndexStmt:
		d.createIndex(n.IndexStmt)
	case *pg.Node_VacuumStmt:
		d.vacuum(n.VacuumStmt)
	case *pg.Node_DropStmt:
		d.drop(n.DropStmt)
	case *pg.Node_DropdbStmt:
		d.dropDatabase(n.DropdbStmt)
	case *pg.Node_ReindexStmt:
		d.reindex(n.ReindexStmt)
	case *pg.Node_CreateSeqStmt:
		d.createSequence(n.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		d.alterSequence(n.AlterSeqStmt)
	case *pg.Node_SelectStmt:
		d.selectInto(node)
	case *pg.Node_CreateTableAsStmt:
		d.createTableAs(n.CreateTableAsStmt)
	case *pg.Node_AlterTableStmt:
		d.alterTable(n.AlterTableStmt)
	case *pg.Node_TruncateStmt:
		d.truncate(n.TruncateStmt)
	case *pg.Node_ViewStmt:
		d.createView(n.ViewStmt)
	case *pg.Node_CreateEnumStmt:
		d.createEnum(n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		d.alterEnum(n.AlterEnumStmt)
	case *pg.Node_CreateSchemaStmt:
		d.createSchema(n.CreateSchemaStmt)
	case *pg.Node_CreatedbStmt:
		d.createDatabase(n.CreatedbStmt)
	case *pg.Node_CreateExtensionStmt:
		d.createExtension(n.CreateExtensionStmt)
	case *pg.Node_AlterExtensionStmt:
		d.updateExtension(n.AlterExtensionStmt)
	case *pg.Node_RenameStmt:
		d.rename(n.RenameStmt)
	case *pg.Node_CommentStmt:
		d.comment(n.CommentStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		d.setSchema(n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		d.setOwner(n.AlterOwnerStmt)
	default:
		if !d.accessStatement(node) {
			panic(b.unsupported(nowhere, "%s", describe(node)))
		}
	}
	d.authorize()
	return &d.Definition
}

func (d *definer) add(step bound.Step) { d.Steps = append(d.Steps, step) }

func (d *definer) notice(format string, args ...any) {
	d.add(&bound.Notice{Message: sqlerr.New(sqlerr.SuccessfulCompletion, format, args...)})
}

// refuse fails the statement if it uses a feature that is not built.
func (b *binder) refuse(used bool, at int32, feature string) {
	if used {
		panic(b.unsupported(at, "%s", feature))
	}
}

// late puts off a part of the binding until the statement runs.
func late[T any](b *binder, bind func(b *binder, table *catalog.Table) T) bound.Late[T] {
	stmt, env := b.stmt, b.env
	return func(c *catalog.Catalog, table *catalog.Table) (result T, _ error) {
		env := env
		env.Catalog, env.Params, env.InferParams = c, nil, false
		b := newBinder(stmt, env)
		// What is stored may be computed at once, for the rows that the table has.
		if err := try(func() { result = bind(b, table) }); cmp.Or(err, b.denied) != nil {
			return result, cmp.Or(err, b.denied)
		}
		return result, nil
	}
}

// newRelationName says where a table, a view or a sequence is to be created.
func (d *definer) newRelationName(name *pg.RangeVar, ifNotExists bool) bound.NewName {
	if name.Catalogname != "" {
		d.splitName([]string{name.Catalogname, name.Schemaname, name.Relname}, name.Location)
	}
	schema := name.Schemaname
	switch name.Relpersistence {
	case "t":
		schema = cmp.Or(schema, tempSchema)
		if !d.schemaNamed(schema, name.Location).Temporary {
			panic(d.errorAt(name.Location, sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema"))
		}
	case "u":
		d.notice(`"%s" is as durable as any relation: UNLOGGED has no effect`, name.Relname)
	}
	return bound.NewName{Parent: d.creationSchema(schema, name.Location), Name: name.Relname, IfNotExists: ifNotExists}
}

// creationSchema returns the schema with a name, or with none the first on the path.
func (b *binder) creationSchema(name string, at int32) types.OID {
	switch {
	case name == systemSchema || name == informationSchema:
		panic(b.errorAt(at, sqlerr.InsufficientPrivilege, "permission denied to create in schema %s", name))
	case name == "" && len(b.env.SearchPath) == 0:
		panic(b.errorAt(at, sqlerr.InvalidSchemaName, "no schema has been selected to create in"))
	case name == "":
		return b.env.SearchPath[0]
	}
	schema := b.schemaNamed(name, at)
	if schema.Temporary && schema.OID != b.env.TempSchema {
		panic(b.errorAt(at, sqlerr.InvalidTableDefinition, "cannot create relations in temporary schemas of other sessions"))
	}
	return schema.OID
}

// existing returns the relation with a name. If there is none, it fails, or under
// IF EXISTS it says so and returns nil.
func (d *definer) existing(name *pg.RangeVar, ifExists bool) catalog.Object {
	if ifExists && d.lookupRelation(name.Schemaname, name.Relname) == nil {
		d.notice(`relation "%s" does not exist, skipping`, name.Relname)
		return nil
	}
	return d.definedRelation(name)
}

// definedRelation returns a relation that a user has created.
func (b *binder) definedRelation(name *pg.RangeVar) catalog.Object {
	if name.Schemaname != tempSchema {
		b.checkRoutineSchema(name.Schemaname, nowhere)
	}
	object := b.relationNamed(name)
	if object.Head().OID < types.FirstUserOID {
		panic(b.errorAt(nowhere, sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system catalog`, name.Relname))
	}
	return object
}

// as returns an object that must be a T.
func as[T catalog.Object](b *binder, object catalog.Object) T {
	wanted, ok := object.(T)
	if !ok {
		panic(b.wrongKind(object, catalog.KindOf(wanted)))
	}
	return wanted
}

func (b *binder) wrongKind(object catalog.Object, kind string) failure {
	return b.errorAt(nowhere, sqlerr.WrongObjectType, `"%s" is not %s`, object.Head().Name, withArticle(kind))
}

func withArticle(kind string) string {
	if kind == "index" {
		return "an " + kind
	}
	return "a " + kind
}

// kindOf returns the word for a kind of object: OBJECT_FOREIGN_TABLE is "foreign table".
func kindOf(kind pg.ObjectType) string {
	if kind == pg.ObjectType_OBJECT_MATVIEW {
		return "materialized view"
	}
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(kind.String(), "OBJECT_"), "_", " "))
}

// optionList returns the options of WITH (...) or SET (...).
func (b *binder) optionList(nodes []*pg.Node) []catalog.Option {
	var options []catalog.Option
	for _, node := range nodes {
		n := node.GetDefElem()
		option := catalog.Option{Name: dotted(n.Defnamespace, n.Defname), Value: "true"}
		if name := n.Arg.GetTypeName(); name != nil {
			option.Value = strings.Join(identifiers(name.Names), ".")
		} else if n.Arg != nil {
			option.Value = b.textOption(n)
		}
		if slices.ContainsFunc(options, func(o catalog.Option) bool { return o.Name == option.Name }) {
			panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, `parameter "%s" specified more than once`, option.Name))
		}
		options = append(options, option)
	}
	return options
}

// checkTablespace accepts the only tablespace that there is.
func (b *binder) checkTablespace(name string) {
	if name != "" && name != "pg_default" {
		panic(b.errorAt(nowhere, sqlerr.UndefinedObject, `tablespace "%s" does not exist`, name))
	}
}
