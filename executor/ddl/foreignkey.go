package ddl

import (
	"slices"
	"strings"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func (r *runner) addForeignKey(table *catalog.Table, a *bound.AddForeignKey) error {
	c := r.catalog()
	key, err := a.Key(c, table)
	if err != nil {
		return err
	}
	target := catalog.Get[*catalog.Table](c, key.Table)
	if err := r.touch(target, lock.ShareRowExclusive); err != nil {
		return err
	}
	if c.IsTemporary(table) != c.IsTemporary(target) {
		kind := map[bool]string{true: "temporary", false: "permanent"}[c.IsTemporary(table)]
		return sqlerr.New(sqlerr.InvalidTableDefinition, "constraints on %s tables may reference only %[1]s tables", kind)
	}
	if key.Name, err = r.constraintName(table, key.Name, columnNames(table, key.Columns), "fkey"); err != nil {
		return err
	}
	if err := r.chooseIndex(&key, target); err != nil {
		return err
	}
	if err := checkKeyColumns(table, target, key); err != nil {
		return err
	}
	if !key.NotValid {
		if err := r.validateForeignKey(r.table(table.OID), key); err != nil {
			return err
		}
	}
	key.OID = r.tx.NewOID()
	return edit(r, table, func(t *catalog.Table) { t.ForeignKeys = append(t.ForeignKeys, key) })
}

// touch locks a table, and makes the writers that wait for it plan again, so that
// they learn which keys refer to it.
func (r *runner) touch(table *catalog.Table, mode lock.Mode) error {
	if err := r.lock(table, mode); err != nil {
		return err
	}
	return edit(r, table, func(*catalog.Table) {})
}

// chooseIndex finds the unique index that a key refers to.
func (r *runner) chooseIndex(key *catalog.ForeignKey, target *catalog.Table) error {
	if key.ReferencedColumns == nil {
		primary := r.catalog().PrimaryKey(target)
		if primary == nil {
			return sqlerr.New(sqlerr.UndefinedObject, `there is no primary key for referenced table "%s"`, target.Name)
		}
		key.Index, key.ReferencedColumns = primary.OID, primary.KeyColumns()
		return nil
	}
	wanted := slices.Sorted(slices.Values(key.ReferencedColumns))
	if len(slices.Compact(slices.Clone(wanted))) < len(wanted) {
		return sqlerr.New(sqlerr.InvalidForeignKey, "foreign key referenced-columns list must not contain duplicates")
	}
	for _, index := range r.catalog().Indexes(target.OID) {
		if index.Unique && index.Predicate == nil && slices.Equal(wanted, slices.Sorted(slices.Values(index.KeyColumns()))) {
			key.Index = index.OID
			return nil
		}
	}
	return sqlerr.New(sqlerr.InvalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, target.Name)
}

func checkKeyColumns(table, target *catalog.Table, key catalog.ForeignKey) error {
	if len(key.Columns) != len(key.ReferencedColumns) {
		return sqlerr.New(sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	sets := func(action catalog.Action) bool { return action == catalog.SetNull || action == catalog.SetDefault }
	for i, number := range key.Columns {
		from, to := table.Column(number), target.Column(key.ReferencedColumns[i])
		const invalidAction = "invalid %s action for foreign key constraint containing generated column"
		switch {
		case from.Generated != nil && (sets(key.OnUpdate) || key.OnUpdate == catalog.Cascade):
			return sqlerr.New(sqlerr.SyntaxError, invalidAction, "ON UPDATE")
		case from.Generated != nil && sets(key.OnDelete):
			return sqlerr.New(sqlerr.SyntaxError, invalidAction, "ON DELETE")
		case comparedAs(from.Type, to.Type) == nil:
			return sqlerr.New(sqlerr.DatatypeMismatch, `foreign key constraint "%s" cannot be implemented`, key.Name).
				WithDetail(`Key columns "%s" and "%s" are of incompatible types: %s and %s.`, from.Name, to.Name, from.Type.Display, to.Type.Display)
		}
	}
	return nil
}

// comparedAs returns the type in which a referencing value is compared with a
// referenced one, or nil if they cannot be.
func comparedAs(from, to *types.Type) *types.Type {
	conversion, castable := function.FindCast(from, to)
	switch {
	case isInteger(from) && isInteger(to):
		return types.Int8
	case from.OID != to.OID && (!castable || conversion.Context != function.Implicit):
		return nil
	case to.OID == types.Varchar.OID:
		return types.Text
	}
	return to
}

// validateForeignKey looks for a stored row whose key refers to nothing.
func (r *runner) validateForeignKey(table *catalog.Table, key catalog.ForeignKey) error {
	query, target := &bound.Query{}, r.table(key.Table)
	rows, targets := scanOf(query, table), scanOf(query, target)
	var columns, present, equal []*expr.Expr
	for i, number := range key.Columns {
		from, to := rows.column(number), targets.column(key.ReferencedColumns[i])
		t := comparedAs(from.Type, to.Type)
		columns, present = append(columns, from), append(present, expr.TestNotNull(from))
		equal = append(equal, expr.NewCall(function.Compare(function.Equal, t), types.Bool, expr.Cast(from, t), expr.Cast(to, t)))
	}
	checked := expr.Conjoin(present)
	if key.MatchFull {
		checked = expr.Disjoin(present)
	}
	matched := &expr.Expr{Kind: expr.Exists, Type: types.Bool, Query: &bound.Filter{Input: targets.Scan, Condition: expr.Conjoin(equal)}}
	values, found, err := r.firstRow(rows, expr.Conjoin([]*expr.Expr{checked, expr.Negate(matched)}), columns)
	if !found {
		return err
	}
	failure := r.about(table, key.Name,
		sqlerr.New(sqlerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`, table.Name, key.Name))
	texts := make([]string, len(values))
	for i, value := range values {
		if value.Null {
			return failure.WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
		}
		texts[i] = string(columns[i].Type.Format(&r.env.Context.Env, nil, value))
	}
	return failure.WithDetail(`Key (%s)=(%s) is not present in table "%s".`,
		strings.Join(columnNames(table, key.Columns), ", "), strings.Join(texts, ", "), target.Name)
}
