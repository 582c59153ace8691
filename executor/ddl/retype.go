package ddl

import (
	"slices"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// retyping is one ALTER TABLE's change of column types.
type retyping struct {
	*runner
	*bound.SetTypes
	old, next *catalog.Table
	// changed are the columns with new types. Values computes those whose stored
	// bytes change too.
	changed []catalog.ColumnNumber
	values  columnValues
}

func (r *runner) setTypes(table *catalog.Table, a *bound.SetTypes) error {
	t := &retyping{runner: r, SetTypes: a, old: table, next: catalog.Copy(table), values: columnValues{}}
	if err := each(a.Changes, func(change bound.TypeChange) error { return withColumn(table, change.Column, change, t.changeColumn) }); err != nil {
		return err
	}
	if err := checkEmbeddings(t.next); err != nil {
		return err
	}
	checks, err := t.rebindChecks()
	if err != nil {
		return err
	}
	if err := t.store(); err != nil {
		return err
	}
	if err := each(checks, func(check catalog.Check) error { return r.validateCheck(r.table(table.OID), check) }); err != nil {
		return err
	}
	return each(append(r.catalog().Referrers(table.OID), r.table(table.OID)), t.recheckForeignKeys)
}

func (t *retyping) changeColumn(table *catalog.Table, column *catalog.Column, change bound.TypeChange) error {
	if slices.Contains(t.changed, column.Number) {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot alter type of column "%s" twice`, column.Name)
	}
	value, err := change.Using(t.catalog(), table)
	if err != nil {
		return err
	}
	if err := t.checkUnused(column, keepsBytes(value, column)); err != nil {
		return err
	}
	t.changed = append(t.changed, column.Number)
	if !keepsBytes(value, column) {
		t.values[column.Number] = value
	}
	next := t.next.Column(column.Number)
	next.Type, next.Modifier = change.Type, change.Modifier
	switch sequence := t.catalog().IdentitySequence(table, column.Number); {
	case sequence != nil && !isInteger(next.Type):
		return errIdentityType
	case sequence != nil:
		next.Default = nextValue(sequence.OID, next.Type)
		return t.changeSequence(sequence, bound.SequenceOptions{Type: next.Type})
	case next.Default != nil:
		next.Default, err = t.RecastValue(column.Name)(t.catalog(), t.next)
	case next.Generated != nil:
		next.Generated, err = t.RecastValue(column.Name)(t.catalog(), t.next)
	}
	return err
}

// checkUnused refuses a column whose type a view or a generated column relies on,
// and new values in one that is embedded.
func (t *retyping) checkUnused(column *catalog.Column, keepsValues bool) error {
	return each(columnDependents(t.catalog(), t.old, column.Number), func(d dependent) error {
		user := "a generated column"
		if catalog.Get[*catalog.View](t.catalog(), d.object) != nil {
			user = "a view or rule"
		} else if d.policy != "" {
			user = "a policy definition"
		} else if d.column == 0 || d.isDefault && keepsValues {
			return nil
		} else if d.isDefault {
			user = "a self-embedding column"
		}
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by %s", user).
			WithDetail(`%s depends on column "%s"`, t.describe(d.part), column.Name)
	})
}

// keepsBytes reports whether a conversion leaves each value of a column as it is,
// as one from varchar(10) to varchar(20) or to text does.
func keepsBytes(value *expr.Expr, column *catalog.Column) bool {
	if value.Kind == expr.Fit && value.Type == column.Type {
		widens := column.Type == types.Varchar && column.Modifier != types.NoModifier && value.Index > column.Modifier
		if widens || value.Index == column.Modifier {
			value = value.Args[0]
		}
	}
	return expr.Equal(value.Uncast(), column.Output().Ref())
}

func (t *retyping) affects(numbers []catalog.ColumnNumber) bool {
	return slices.ContainsFunc(numbers, func(number catalog.ColumnNumber) bool { return slices.Contains(t.changed, number) })
}

// rebind replaces a stored expression if it reads a changed column.
func (t *retyping) rebind(e **expr.Expr, isCondition bool) (err error) {
	if t.affects(catalog.ColumnsRead(*e)) {
		*e, err = t.Rebind(*e, isCondition)(t.catalog(), t.next)
	}
	return err
}

// rebindChecks returns those of the checks that the new values must pass.
func (t *retyping) rebindChecks() (checks []catalog.Check, err error) {
	for i := range t.next.Checks {
		check := &t.next.Checks[i]
		if err := t.rebind(&check.Condition, true); err != nil {
			return nil, err
		}
		if !check.NotValid && t.affects(catalog.ColumnsRead(check.Condition)) {
			checks = append(checks, *check)
		}
	}
	return checks, nil
}

func (t *retyping) rebindIndex(index *catalog.Index) (*catalog.Index, error) {
	index = catalog.Copy(index)
	for i := range index.Keys {
		if err := t.rebind(&index.Keys[i].Expr, false); err != nil {
			return nil, err
		}
	}
	if err := t.rebind(&index.Predicate, true); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(index.Exprs(), func(e *expr.Expr) bool { return e.Volatility() != function.Immutable }) {
		return nil, sqlerr.New(sqlerr.InvalidObjectDefinition, "functions in index expression must be marked IMMUTABLE")
	}
	return index, checkIndex(index, t.next)
}

// store puts the new table with its indexes, and rewrites the rows if it must.
func (t *retyping) store() error {
	var indexes []*catalog.Index
	for _, index := range t.catalog().Indexes(t.old.OID) {
		if len(t.values) > 0 || slices.ContainsFunc(t.changed, index.Uses) {
			rebound, err := t.rebindIndex(index)
			if err != nil {
				return err
			}
			indexes = append(indexes, rebound)
		}
	}
	if len(t.values) == 0 {
		if err := t.put(t.next); err != nil {
			return err
		}
		return each(indexes, t.buildIndex)
	}
	if err := t.rewrite(t.old, t.next, t.values, indexes); err != nil {
		return err
	}
	table := t.table(t.old.OID)
	return each(t.changed, func(number catalog.ColumnNumber) error {
		if column := table.Column(number); column.NotNull {
			return t.validateNotNull(table, column)
		}
		return nil
	})
}

// recheckForeignKeys checks a table's keys that have a changed column at either end.
func (t *retyping) recheckForeignKeys(table *catalog.Table) error {
	return each(table.ForeignKeys, func(key catalog.ForeignKey) error {
		from, to := table.OID == t.old.OID && t.affects(key.Columns), key.Table == t.old.OID && t.affects(key.ReferencedColumns)
		if !from && !to {
			return nil
		}
		// The writers at both ends have plans that compare the old types.
		err := each([]types.OID{table.OID, key.Table}, func(oid types.OID) error { return t.touch(t.table(oid), lock.AccessExclusive) })
		if err == nil {
			err = checkKeyColumns(table, t.table(key.Table), key)
		}
		if err != nil || key.NotValid {
			return err
		}
		return t.validateForeignKey(t.table(table.OID), key)
	})
}
