package ddl

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// setEmbedding leaves the stored rows alone: a model must not be waited for under
// a lock that keeps every writer out.
func (r *runner) setEmbedding(table *catalog.Table, column *catalog.Column, a *bound.SetEmbedding) error {
	if a.Reset {
		return r.editColumn(table, column, func(c *catalog.Column) { c.Embedding = nil })
	}
	var next catalog.Embedding
	if column.Embedding != nil {
		next = *column.Embedding
	}
	if a.Model != "" {
		next.Model = a.Model
	}
	if a.From != "" {
		source := table.ColumnNamed(a.From)
		if source == nil {
			return catalog.ErrNoColumn(table, a.From)
		}
		next.From = source.Number
	}
	if next.Model == "" || next.From == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "a self-embedding column needs both %s and %s", catalog.EmbedModelOption, catalog.EmbedFromOption)
	}
	if err := r.editColumn(table, column, func(c *catalog.Column) { c.Embedding = &next }); err != nil {
		return err
	}
	table = r.table(table.OID)
	if err := checkEmbeddings(table); err != nil || function.Restoring(r.env.Context.Session) {
		return err
	}
	model, err := r.env.Context.Session.Models().Named(next.Model)
	if err != nil {
		return err
	}
	if column.Modifier != types.NoModifier && int(column.Modifier) != model.Dimensions() {
		return sqlerr.New(sqlerr.DataException, "column %q has %d dimensions, and model %q has %d", column.Name, column.Modifier, next.Model, model.Dimensions())
	}
	return r.noticeStaleRows(table, column, next)
}

// noticeStaleRows says how to embed the rows that are there already, if any need it.
func (r *runner) noticeStaleRows(table *catalog.Table, old *catalog.Column, next catalog.Embedding) error {
	name := parser.QuoteName(old.Name)
	stale, where := []*expr.Expr{expr.TestNotNull(table.Column(next.From).Output().Ref())}, ""
	if old.Embedding == nil || *old.Embedding == next {
		stale, where = append(stale, expr.TestNull(old.Output().Ref())), " WHERE "+name+" IS NULL"
	}
	found, err := r.anyRow(table, expr.Conjoin(stale))
	if found {
		r.notify(sqlerr.New(sqlerr.SuccessfulCompletion, "the rows already in %q are not embedded by this change", table.Name).
			WithHint("Run UPDATE %s SET %s = DEFAULT%s.", r.visibleName(table), name, where))
	}
	return err
}

// checkEmbeddings makes sure that a table's self-embedding columns can be computed.
func checkEmbeddings(table *catalog.Table) error {
	return each(table.Columns, func(column catalog.Column) error {
		if column.Embedding == nil {
			return nil
		}
		switch source := table.Column(column.Embedding.From); {
		case column.Type != types.Vector && column.Type != types.Halfvec:
			return errColumn(sqlerr.DatatypeMismatch, table, column.Name, "must be a vector or a halfvec to embed itself")
		case source.Type != types.Text && source.Type != types.Varchar && source.Type != types.Bpchar:
			return errColumn(sqlerr.DatatypeMismatch, table, source.Name, "must be text to be embedded")
		case column.Default != nil || column.Generated != nil:
			return errColumn(sqlerr.InvalidColumnDefinition, table, column.Name, "cannot both embed itself and have a default or be generated")
		case slices.ContainsFunc(catalog.ColumnsRead(source.Generated), table.IsEmbedded):
			return errColumn(sqlerr.InvalidColumnDefinition, table, source.Name, "cannot be embedded, because it is generated from a self-embedding column")
		}
		return nil
	})
}
