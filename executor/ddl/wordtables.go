package ddl

import (
	"slices"

	"dowse/search"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// A bm25 index names its synonyms and user_words tables in its options, where
// the catalog's references do not see them.

// wordTableUsers returns the indexes on other tables that name an object.
func wordTableUsers(c *catalog.Catalog, object catalog.Object) (found []dependent) {
	table, ok := object.(*catalog.Table)
	if !ok || !search.CanBeWordTable(table) {
		return nil
	}
	for other := range c.Objects() {
		if index, ok := other.(*catalog.Index); ok && index.Table != table.OID {
			if tables, _ := search.WordTables(c, index); slices.Contains(tables, table.OID) {
				found = append(found, dependent{part: part{object: index.OID}})
			}
		}
	}
	return found
}

// runKeepingWordTables runs a step, and fails if it leaves an index unable to find or read one.
func (r *runner) runKeepingWordTables(step bound.Step) error {
	before := r.catalog()
	if err := r.run(step); err != nil {
		return err
	}
	switch step.(type) {
	case *bound.AlterTable, *bound.Rename, *bound.SetSchema:
	default:
		return nil
	}
	for object := range r.catalog().Objects() {
		index, ok := object.(*catalog.Index)
		if !ok {
			continue
		}
		if _, err := search.WordTables(r.catalog(), index); err != nil {
			if old := catalog.Get[*catalog.Index](before, index.OID); old != nil {
				if _, already := search.WordTables(before, old); already != nil {
					continue
				}
			}
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot make this change because index %q depends on a table of words", index.Name).
				WithDetail("After it, %s.", sqlerr.From(err).Message).
				WithHint("Reset the index's synonyms or user_words option first, with ALTER INDEX.")
		}
	}
	return nil
}

// checkWordTables fails if an index is to read a table of words that is not the
// current user's to read, since searches would show those. A rebuild may also
// read them as the index's owner.
func (r *runner) checkWordTables(index *catalog.Index) error {
	old := catalog.Get[*catalog.Index](r.catalog(), index.OID)
	sameOptions := old != nil && slices.Equal(old.Options, index.Options)
	if sameOptions && old.Storage == index.Storage {
		return nil
	}
	tables, _ := search.WordTables(r.catalog(), index) // a missing one is reported when it is read
	return each(tables, func(oid types.OID) error {
		words, user := r.table(oid), r.rights()
		// The statement has reached the index's own schema, which may be a temporary one with no grants.
		reachable := words.Parent == index.Parent || user.Has(r.catalog().Object(words.Parent), catalog.Usage)
		if reachable && user.ReadsEveryRow(words) || sameOptions && user.Of(index.Owner).ReadsEveryRow(words) {
			return nil
		}
		return catalog.Denied(words)
	})
}
