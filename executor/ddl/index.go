package ddl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dowse/internal/lock"
	"dowse/internal/progress"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// nameLabels end the generated name of an index.
var nameLabels = [...]string{catalog.NoConstraint: "idx", catalog.PrimaryKey: "pkey", catalog.UniqueConstraint: "key"}

func (r *runner) addIndex(table *catalog.Table, a *bound.AddIndex) error {
	index, err := a.Index(r.catalog(), table)
	if err != nil {
		return err
	}
	if err := checkIndex(index, table); err != nil {
		return err
	}
	words, isConstraint := a.Words, index.Constraint != catalog.NoConstraint
	if index.Constraint == catalog.PrimaryKey {
		if err := r.preparePrimaryKey(table, index); err != nil {
			return err
		}
		words = nil
	}
	name := a.Name
	if name == "" {
		name, err = r.relationName(table, words, nameLabels[index.Constraint], isConstraint)
	} else if free, err := r.claim(catalog.Relations, bound.NewName{Parent: table.Parent, Name: name, IfNotExists: a.IfNotExists}); !free || err != nil {
		return err
	}
	if err == nil && isConstraint {
		err = r.checkConstraintName(table, name)
	}
	if err != nil {
		return err
	}
	index.OID, index.Parent, index.Name, index.Owner, index.Table = r.tx.NewOID(), table.Parent, name, table.Owner, table.OID
	return r.buildIndex(index)
}

// buildIndex stores an index on a new storage, and fills it from its table's rows.
func (r *runner) buildIndex(index *catalog.Index) error {
	index = catalog.Copy(index)
	index.Storage = r.tx.NewStorage()
	if err := r.put(index); err != nil {
		return err
	}
	defer progress.Begin(r.ctx, index, "initializing")()
	if search.IsIndex(index) {
		return r.tx.BuildSearchIndex(r.ctx, index)
	}
	return r.tx.BuildIndex(r.env.Context, index)
}

// checkIndex checks an index's keys, operator classes and options.
func checkIndex(index *catalog.Index, table *catalog.Table) error {
	if search.IsIndex(index) {
		return search.Validate(index, table)
	}
	for _, key := range index.Keys {
		t := key.Expr.Type
		accepts, known := btreeOpClass(key.OpClass, t)
		switch {
		case !known:
			return sqlerr.New(sqlerr.UndefinedObject, `operator class "%s" does not exist for access method "btree"`, key.OpClass)
		case !accepts:
			return sqlerr.New(sqlerr.DatatypeMismatch, `operator class "%s" does not accept data type %s`, key.OpClass, t.Display)
		case t.AppendKey == nil:
			return sqlerr.New(sqlerr.UndefinedObject, `data type %s has no default operator class for access method "btree"`, t.Display).
				WithHint("Index an expression of a type that has an order.")
		}
	}
	return checkTuning(index.Options, btreeTuning)
}

// btreeOpClass reports whether an operator class exists and takes a type. Text
// sorts by its bytes, so the pattern classes order it as the default ones do.
func btreeOpClass(name string, t *types.Type) (accepts, known bool) {
	typeName, isClass := strings.CutSuffix(name, "_ops")
	switch name {
	case "":
		return true, true
	case "enum_ops":
		return t.Category == types.EnumCategory, true
	case "array_ops":
		return t.Elem != nil, true
	}
	class := types.ByName(strings.TrimSuffix(typeName, "_pattern"))
	if !isClass || class == nil || class.AppendKey == nil {
		return false, false
	}
	return class.OID == t.OID || class.Category == types.StringCategory && t.Category == types.StringCategory, true
}

// preparePrimaryKey makes the columns of a table's one primary key NOT NULL.
func (r *runner) preparePrimaryKey(table *catalog.Table, index *catalog.Index) error {
	if r.catalog().PrimaryKey(table) != nil {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, table.Name)
	}
	return each(index.KeyColumns(), func(number catalog.ColumnNumber) error {
		return r.setNotNull(r.table(table.OID), table.Column(number), true)
	})
}

func (r *runner) adoptIndex(table *catalog.Table, a *bound.AdoptIndex) error {
	index, _ := r.catalog().Named(catalog.Relations, table.Parent, a.Index).(*catalog.Index)
	if index == nil {
		return sqlerr.New(sqlerr.UndefinedObject, `index "%s" does not exist`, a.Index)
	}
	if err := checkAdoptable(index, table); err != nil {
		return err
	}
	if err := r.lock(index, lock.AccessExclusive); err != nil {
		return err
	}
	name := cmp.Or(a.Name, index.Name)
	if name != index.Name {
		if _, err := r.claim(catalog.Relations, bound.NewName{Parent: table.Parent, Name: name}); err != nil {
			return err
		}
		r.inform(`ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "%s" to "%s"`, index.Name, name)
	}
	if err := r.checkConstraintName(table, name); err != nil {
		return err
	}
	if a.Constraint == catalog.PrimaryKey {
		if err := r.preparePrimaryKey(table, index); err != nil {
			return err
		}
	}
	return edit(r, index, func(i *catalog.Index) { i.Name, i.Constraint = name, a.Constraint })
}

func checkAdoptable(index *catalog.Index, table *catalog.Table) error {
	unfit := func(format string) error {
		return sqlerr.New(sqlerr.WrongObjectType, format, index.Name).
			WithDetail("Cannot create a primary key or unique constraint using such an index.")
	}
	switch {
	case index.Constraint != catalog.NoConstraint:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `index "%s" is already associated with a constraint`, index.Name)
	case index.Table != table.OID:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `index "%s" does not belong to table "%s"`, index.Name, table.Name)
	case !index.Unique:
		return unfit(`"%s" is not a unique index`)
	case slices.Contains(index.KeyColumns(), 0):
		return unfit(`index "%s" contains expressions`)
	case index.Predicate != nil:
		return unfit(`"%s" is a partial index`)
	case slices.ContainsFunc(index.Keys, func(k catalog.IndexKey) bool { return k.Descending || k.NullsFirst }):
		return unfit(`index "%s" does not have default sorting behavior`)
	}
	return nil
}

// lockIndex locks an index, and first its table in a mode. A search index follows
// its table's commits by itself, so for one of those no writer is held up.
func (r *runner) lockIndex(index *catalog.Index, tableMode lock.Mode) error {
	if search.IsIndex(index) {
		tableMode = min(tableMode, lock.ShareUpdateExclusive)
	}
	if err := r.tx.LockObject(r.ctx, index.Table, tableMode); err != nil {
		return err
	}
	return r.lock(index, lock.AccessExclusive)
}

func (r *runner) reindex(index *catalog.Index) error {
	if err := r.lockIndex(index, lock.Share); err != nil {
		return err
	}
	return r.buildIndex(index)
}

func (r *runner) vacuum(table *catalog.Table) error {
	if table = r.table(table.OID); table == nil {
		return nil
	}
	return r.tx.Vacuum(r.ctx, table)
}

func (r *runner) analyze(table *catalog.Table) error {
	view := r.tx.Latest()
	defer view.Release()
	// A small table is quickly sampled, and may never be asked about.
	if table = r.table(table.OID); table == nil || view.RowCount(table) <= types.BatchSize {
		return nil
	}
	_, err := view.Sample(table, nil)
	return cmp.Or(err, context.Cause(r.ctx))
}
