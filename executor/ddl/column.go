package ddl

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (r *runner) editColumn(table *catalog.Table, column *catalog.Column, change func(*catalog.Column)) error {
	return edit(r, table, func(t *catalog.Table) { change(t.Column(column.Number)) })
}

func (r *runner) addColumn(table *catalog.Table, column catalog.Column) error {
	if table.ColumnNamed(column.Name) != nil {
		return errColumn(sqlerr.DuplicateColumn, table, column.Name, "already exists")
	}
	if len(table.Columns) == maxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	column.Number, column.Missing = catalog.ColumnNumber(len(table.Columns)+1), types.Null
	return edit(r, table, func(t *catalog.Table) { t.Columns = append(t.Columns, column) })
}

// fillColumns rewrites the table only if a new column's value can differ by row.
// Generated values come last, since they may read the others.
func (r *runner) fillColumns(table *catalog.Table, names []string) error {
	volatile, generated := columnValues{}, columnValues{}
	var unchecked []*catalog.Column // NOT NULL, and not yet known to be so
	for _, name := range names {
		column, missing := table.ColumnNamed(name), types.Null
		switch {
		case column.Generated != nil:
			generated[column.Number] = column.Generated
		case column.Default.Volatility() == function.Volatile:
			volatile[column.Number] = column.Default
		case column.Default != nil:
			var err error
			if missing, err = r.evaluate(column.Default); err != nil {
				return err
			}
			if err := r.editColumn(table, column, func(c *catalog.Column) { c.Missing = missing }); err != nil {
				return err
			}
		}
		if column.NotNull && missing.Null {
			unchecked = append(unchecked, column)
		}
	}
	for _, values := range []columnValues{volatile, generated} {
		if table = r.table(table.OID); len(values) > 0 {
			if err := r.rewrite(table, table, values, r.catalog().Indexes(table.OID)); err != nil {
				return err
			}
		}
	}
	return each(unchecked, func(column *catalog.Column) error { return r.validateNotNull(r.table(table.OID), column) })
}

func (r *runner) dropColumn(table *catalog.Table, a *bound.DropColumn) error {
	column := table.ColumnNamed(a.Column)
	if column == nil {
		return r.skip(a.IfExists, catalog.ErrNoColumn(table, a.Column))
	}
	return r.dropParts([]part{{object: table.OID, column: column.Number}}, a.Cascade)
}

// droppedColumn returns what stays of a column: enough to skip its stored values.
func droppedColumn(column *catalog.Column) catalog.Column {
	standIns := [...]*types.Type{types.IntLayout: types.Int8, types.FloatLayout: types.Float8, types.StringLayout: types.Bytea}
	return catalog.Column{
		Number: column.Number, Type: standIns[column.Type.Layout], Modifier: types.NoModifier, Dropped: true, Missing: types.Null,
	}
}

func (r *runner) setDefault(table *catalog.Table, column *catalog.Column, a *bound.SetDefault) (err error) {
	if column.Identity != catalog.NoIdentity {
		return errColumn(sqlerr.SyntaxError, table, column.Name, "is an identity column")
	}
	if column.Generated != nil {
		return errColumn(sqlerr.SyntaxError, table, column.Name, "is a generated column")
	}
	var value *expr.Expr
	if a.Value != nil {
		if value, err = a.Value(r.catalog(), table); err != nil {
			return err
		}
		if value.Kind == expr.Const && value.Value.Null {
			value = nil
		}
	}
	if value != nil && column.Embedding != nil {
		return errColumn(sqlerr.InvalidColumnDefinition, table, column.Name, "is a self-embedding column")
	}
	return r.editColumn(table, column, func(c *catalog.Column) { c.Default = value })
}

func (r *runner) setGenerated(table *catalog.Table, column *catalog.Column, a *bound.SetGenerated) error {
	value, err := a.Value(r.catalog(), table)
	if err != nil {
		return err
	}
	if value.Volatility() != function.Immutable {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "generation expression is not immutable")
	}
	if err := r.editColumn(table, column, func(c *catalog.Column) { c.Generated = value }); err != nil {
		return err
	}
	// An earlier column may read this one, so all are checked.
	table = r.table(table.OID)
	for _, generated := range table.Columns {
		for _, number := range catalog.ColumnsRead(generated.Generated) {
			if read := table.Column(number); read.Generated != nil {
				return sqlerr.New(sqlerr.InvalidObjectDefinition, `cannot use generated column "%s" in column generation expression`, read.Name).
					WithDetail("A generated column cannot reference another generated column.")
			}
		}
	}
	return nil
}

func (r *runner) dropGenerated(table *catalog.Table, column *catalog.Column, a *bound.DropGenerated) error {
	if column.Generated == nil {
		return r.skip(a.IfExists, errColumn(sqlerr.ObjectNotInPrerequisiteState, table, column.Name, "is not a stored generated column"))
	}
	return r.editColumn(table, column, func(c *catalog.Column) { c.Generated = nil })
}

func (r *runner) setNotNull(table *catalog.Table, column *catalog.Column, notNull bool) error {
	key := r.catalog().PrimaryKey(table)
	switch {
	case notNull == column.NotNull:
		return nil
	case notNull:
		if err := r.validateNotNull(table, column); err != nil {
			return err
		}
	case column.Identity != catalog.NoIdentity:
		return errColumn(sqlerr.SyntaxError, table, column.Name, "is an identity column")
	case key != nil && slices.Contains(key.KeyColumns(), column.Number):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" is in a primary key`, column.Name)
	}
	return r.editColumn(table, column, func(c *catalog.Column) { c.NotNull = notNull })
}

func (r *runner) validateNotNull(table *catalog.Table, column *catalog.Column) error {
	found, err := r.anyRow(table, expr.TestNull(column.Output().Ref()))
	if !found {
		return err
	}
	failure := r.about(table, "", errColumn(sqlerr.NotNullViolation, table, column.Name, "contains null values"))
	failure.Column = column.Name
	return failure
}
