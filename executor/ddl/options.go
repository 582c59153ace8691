package ddl

import (
	"slices"

	"dowse/internal/lock"
	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
)

func (r *runner) setOptions(s *bound.SetOptions) error {
	merge := func(options []catalog.Option) []catalog.Option {
		return append(slices.DeleteFunc(options, func(old catalog.Option) bool {
			return slices.Contains(s.Reset, old.Name) || slices.ContainsFunc(s.Set, func(o catalog.Option) bool { return o.Name == old.Name })
		}), s.Set...)
	}
	if view, ok := s.Object.(*catalog.View); ok {
		if err := r.lock(view, lock.AccessExclusive); err != nil {
			return err
		}
		return edit(r, view, func(v *catalog.View) { v.Options = merge(v.Options) })
	}
	if table, ok := s.Object.(*catalog.Table); ok {
		if err := checkTuning(s.Set, tableTuning); err != nil {
			return err
		}
		if err := r.lock(table, lock.ShareUpdateExclusive); err != nil {
			return err
		}
		return edit(r, table, func(t *catalog.Table) { t.Options = merge(t.Options) })
	}
	index := s.Object.(*catalog.Index)
	if err := r.lockIndex(index, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	index = catalog.Copy(catalog.Get[*catalog.Index](r.catalog(), index.OID))
	index.Options = merge(index.Options)
	if err := checkIndex(index, r.table(index.Table)); err != nil {
		return err
	}
	if err := r.put(index); err != nil || !search.IsIndex(index) {
		return err
	}
	return r.tx.CheckSearchIndex(index)
}
