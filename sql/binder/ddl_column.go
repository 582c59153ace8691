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

// systemColumns are the names that Postgres keeps for itself.
var systemColumns = []string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

func (b *binder) checkColumnName(name string) {
	if slices.Contains(systemColumns, name) {
		panic(b.errorAt(nowhere, sqlerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, name))
	}
}

func (b *binder) checkColumnType(name string, t *types.Type) {
	if t = t.Base(); t.Category == types.PseudoCategory || t.OID == types.Unknown.OID {
		panic(b.errorAt(nowhere, sqlerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, name, t.Display))
	}
}

func (t *tableDefiner) addColumn(column catalog.Column) *bound.AddColumn {
	if t.creating && slices.Contains(t.columns, column.Name) {
		panic(t.errRepeatedColumn(column.Name, nowhere))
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
	b.checkCollation(t, n.CollClause.GetCollname(), n.CollClause.GetLocation())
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
	} else {
		column.Modifier = t.typeModifier(column.Type, n.TypeName)
		t.checkCollation(column.Type, n.CollClause.GetCollname(), n.CollClause.GetLocation())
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
