package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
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

// systemColumns are the names that Postgres keeps for itself.
var systemColumns = []string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

func (b *binder) checkColumnName(name string) {
	if slices.Contains(systemColumns, name) {
		panic(b.errorAt(nowhere, sqlerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, name))
	}
}

func (b *binder) checkColumnType(name string, t *types.Type) {
	if t.Elem != nil {
		t = t.Elem
	}
	if t.Category == types.PseudoCategory || t.OID == types.Unknown.OID {
		panic(b.errorAt(nowhere, sqlerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, name, t.Display))
	}
}

func (b *binder) errRepeatedColumn(name string) failure {
	return b.errorAt(nowhere, sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
}

func (t *tableDefiner) addColumn(column catalog.Column) *bound.AddColumn {
	if t.creating && slices.Contains(t.columns, column.Name) {
		panic(t.errRepeatedColumn(column.Name))
	}
	t.checkColumnName(column.Name)
	t.checkColumnType(column.Name, column.Type)
	t.columns = append(t.columns, column.Name)
	action := &bound.AddColumn{Column: column}
	t.do(columnPass, action)
	return action
}

var serialTypes = map[string]*types.Type{
	"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4,
	"bigserial": types.Int8, "serial8": types.Int8,
}

// columnType returns the type of a column's definition, and checks its collation.
func (b *binder) columnType(n *pg.ColumnDef) (*types.Type, int32) {
	t, modifier := b.typeName(n.TypeName)
	if collate := n.CollClause; collate != nil {
		if t.Category != types.StringCategory && (t.Elem == nil || t.Elem.Category != types.StringCategory) {
			panic(b.errorAt(collate.Location, sqlerr.DatatypeMismatch, "collations are not supported by type %s", t.Display))
		}
		b.checkCollation(collate.Collname, collate.Location)
	}
	return t, modifier
}

func (t *tableDefiner) columnDefinition(n *pg.ColumnDef) {
	t.refuse(n.Compression != "", n.Location, "COMPRESSION")
	t.refuse(n.StorageName != "", n.Location, "STORAGE")
	t.refuse(n.Fdwoptions != nil, n.Location, "OPTIONS")
	column := catalog.Column{Name: n.Colname, Modifier: types.NoModifier}
	if names := identifiers(n.TypeName.Names); len(names) == 1 {
		column.Type = serialTypes[names[0]]
	}
	isSerial := column.Type != nil
	if !isSerial {
		column.Type, column.Modifier = t.columnType(n)
	} else if n.TypeName.ArrayBounds != nil {
		panic(t.errorAt(n.TypeName.Location, sqlerr.FeatureNotSupported, "array of serial is not implemented"))
	}
	c := columnDefiner{tableDefiner: t, column: &t.addColumn(column).Column}
	if isSerial {
		c.setSource("default", n.Location, &bound.AddSequence{Column: n.Colname})
		c.setNotNull(true, n.Location)
	}
	for _, constraint := range t.columnConstraints(n) {
		c.constrain(constraint)
	}
}

// columnDefiner applies the constraints in one column's definition.
type columnDefiner struct {
	*tableDefiner
	column      *catalog.Column
	source      string // what gives it its values, once something does
	nullability bool   // whether NULL or NOT NULL has been said
}

func (c *columnDefiner) constrain(n *pg.Constraint) {
	name := c.column.Name
	switch n.Contype {
	case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
		c.setNotNull(n.Contype == pg.ConstrType_CONSTR_NOTNULL, n.Location)
	case pg.ConstrType_CONSTR_DEFAULT:
		c.setSource("default", n.Location, &bound.SetDefault{Column: name, Value: c.columnValue(name, defaultClause, n.RawExpr)})
	case pg.ConstrType_CONSTR_GENERATED:
		c.setSource("generation expression", n.Location, &bound.SetGenerated{Column: name, Value: c.columnValue(name, generatedClause, n.RawExpr)})
	case pg.ConstrType_CONSTR_IDENTITY:
		c.setSource("identity", n.Location, c.identity(name, n))
		c.setNotNull(true, n.Location)
	default:
		c.constraint(n)
	}
}

func (c *columnDefiner) setNotNull(notNull bool, at int32) {
	if c.nullability && c.column.NotNull != notNull {
		panic(c.conflict(at, "conflicting NULL/NOT NULL declarations"))
	}
	c.nullability, c.column.NotNull = true, notNull
}

func (c *columnDefiner) setSource(source string, at int32, action bound.Action) {
	if c.source == source {
		panic(c.conflict(at, "multiple "+source+" values specified"))
	} else if c.source != "" {
		panic(c.conflict(at, "both "+c.source+" and "+source+" specified"))
	}
	c.source = source
	c.do(valuePass, action)
}

func (c *columnDefiner) conflict(at int32, problem string) failure {
	return c.errorAt(at, sqlerr.SyntaxError, `%s for column "%s" of table "%s"`, problem, c.column.Name, c.name)
}

// columnValue binds a column's default or generation expression.
func (b *binder) columnValue(column string, c clause, node *pg.Node) bound.Late[*expr.Expr] {
	return late(b, func(b *binder, table *catalog.Table) *expr.Expr {
		return b.columnExpr(table, table.ColumnNamed(column), c, node)
	})
}

func (b *binder) identity(column string, n *pg.Constraint) *bound.AddSequence {
	return &bound.AddSequence{Column: column, Identity: identityKind(n.GeneratedWhen[0]), Options: b.sequenceOptions(n.Options, true)}
}

func identityKind(letter byte) catalog.Identity {
	if letter == 'a' {
		return catalog.IdentityAlways
	}
	return catalog.IdentityByDefault
}
