package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
)

// pass orders the actions on a table, as Postgres does: whatever the order in
// which they were written, a constraint finds the columns and keys that it needs.
type pass uint8

const (
	dropPass pass = iota
	typePass
	columnPass
	valuePass // defaults, sequences and generation expressions
	fillPass
	attributePass
	checkPass
	keyPass
	indexPass
	foreignKeyPass
	lastPass
)

// tableDefiner collects the actions of one CREATE TABLE or ALTER TABLE.
type tableDefiner struct {
	*definer
	name     string
	creating bool
	passes   [lastPass + 1][]bound.Action
	columns  []string // those that it adds
	keys     []*pg.Constraint
}

func (t *tableDefiner) do(p pass, action bound.Action) { t.passes[p] = append(t.passes[p], action) }

func (t *tableDefiner) actions() []bound.Action {
	if !t.creating && t.columns != nil {
		t.do(fillPass, &bound.FillColumns{Columns: t.columns})
	}
	t.addKeys()
	return slices.Concat(t.passes[:]...)
}

func (d *definer) createTable(n *pg.CreateStmt) {
	d.Command = "CREATE TABLE"
	d.refuse(n.Partspec != nil || n.Partbound != nil, nowhere, "partitioning")
	d.refuse(n.InhRelations != nil, nowhere, "INHERITS")
	d.refuse(n.OfTypename != nil, nowhere, "CREATE TABLE ... OF")
	create := d.newTable(&pg.IntoClause{
		Rel: n.Relation, AccessMethod: n.AccessMethod, Options: n.Options, OnCommit: n.Oncommit, TableSpaceName: n.Tablespacename,
	}, n.IfNotExists)
	t := &tableDefiner{definer: d, name: create.Name, creating: true}
	for _, element := range n.TableElts {
		switch e := element.Node.(type) {
		case *pg.Node_ColumnDef:
			t.columnDefinition(e.ColumnDef)
		case *pg.Node_Constraint:
			t.constraint(e.Constraint)
		case *pg.Node_TableLikeClause:
			t.like(e.TableLikeClause)
		}
	}
	create.Actions = t.actions()
	d.add(create)
}

// newTable binds what CREATE TABLE and CREATE TABLE AS have in common.
func (d *definer) newTable(n *pg.IntoClause, ifNotExists bool) *bound.CreateTable {
	if n.AccessMethod != "" && n.AccessMethod != "heap" {
		panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `access method "%s" does not exist`, n.AccessMethod))
	}
	d.checkTablespace(n.TableSpaceName)
	create := &bound.CreateTable{NewName: d.newRelationName(n.Rel, ifNotExists), Options: d.optionList(n.Options)}
	create.Options = slices.DeleteFunc(create.Options, func(o catalog.Option) bool { return o == catalog.Option{Name: "oids", Value: "false"} })
	if n.OnCommit != pg.OnCommitAction_ONCOMMIT_NOOP && create.Parent != d.env.TempSchema {
		panic(d.errorAt(nowhere, sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables"))
	}
	switch n.OnCommit {
	case pg.OnCommitAction_ONCOMMIT_DELETE_ROWS:
		create.OnCommit = catalog.DeleteRows
	case pg.OnCommitAction_ONCOMMIT_DROP:
		create.OnCommit = catalog.DropTable
	}
	return create
}

// selectInto binds SELECT ... INTO, whose INTO stands in the leftmost SELECT.
func (d *definer) selectInto(node *pg.Node) {
	query := proto.Clone(node).(*pg.Node)
	first := parser.Leftmost(query.GetSelectStmt())
	into := first.IntoClause
	first.IntoClause = nil
	d.createTableAs(&pg.CreateTableAsStmt{Query: query, Into: into, Objtype: pg.ObjectType_OBJECT_TABLE})
}

func (d *definer) createTableAs(n *pg.CreateTableAsStmt) {
	d.refuse(n.Objtype != pg.ObjectType_OBJECT_TABLE, nowhere, "a materialized view")
	query := d.topQuery(n.Query)
	if d.callsModel {
		flow := flowOf(query.Root)
		for _, column := range query.Root.Columns() {
			flow.markStored(column.Ref())
		}
	}
	create := d.newTable(n.Into, n.IfNotExists)
	names := identifiers(n.Into.ColNames)
	if len(names) > len(query.Results) {
		panic(d.errorAt(nowhere, sqlerr.SyntaxError, "too many column names were specified"))
	}
	t := &tableDefiner{definer: d, name: create.Name, creating: true}
	for i, result := range query.Results {
		if i < len(names) {
			result.Name = names[i]
		}
		t.addColumn(catalog.Column{Name: result.Name, Type: result.Type, Modifier: result.Modifier})
	}
	d.Command, d.Params, create.Actions = "CREATE TABLE AS", query.Params, t.actions()
	if skipped := n.IfNotExists && d.Catalog.Named(catalog.Relations, create.Parent, create.Name) != nil; !skipped && !n.Into.SkipData {
		d.Command, create.Query = "SELECT", query
	}
	d.add(create)
}
