package txn

import (
	"context"
	"slices"

	"dowse/lexical/analysis"
	"dowse/search"
	"dowse/sql/catalog"
)

// indexDraft is a transaction's changes to one search index. It follows the
// table's journal lazily: when the transaction searches, and when it commits.
type indexDraft struct {
	*search.Draft
	journal *operation // the last one that the draft reflects

	// A new index must also follow what others commit until it is committed itself.
	creates bool
	watch   *watch
	version uint64 // the last one that it reflects
}

// SearchIndex returns a bm25 or hnsw index of the view's catalog, with the
// transaction's own writes. It is valid while the view is. It is nil if the
// index is newer than the view's version, which leaves scanning. Only the
// transaction's own goroutine may call it.
func (v *View) SearchIndex(ctx context.Context, index *catalog.Index) (*search.State, error) {
	state := v.version.indexes.states[index.Storage]
	if v.writes == nil {
		return state, nil
	}
	if own := v.searched[index.Storage]; own != nil {
		return own, nil
	}
	table := catalog.Get[*catalog.Table](v.catalog, index.Table)
	d := v.tx.drafts[index.Storage]
	switch {
	case state != nil && v.writes.table(table.Storage).journal == nil:
		return state, nil
	case state == nil && (d == nil || !d.creates || d.version > v.version.number):
		return nil, nil
	}
	d, err := v.draft(ctx, index, table)
	if err != nil {
		return nil, err
	}
	if v.searched == nil {
		v.searched = map[catalog.StorageID]*search.State{}
	}
	own := d.Over(state)
	own.Retain()
	v.searched[index.Storage] = own
	return own, nil
}

// draft returns the transaction's draft of an index, brought up to the view.
func (v *View) draft(ctx context.Context, index *catalog.Index, table *catalog.Table) (*indexDraft, error) {
	d := v.tx.drafts[index.Storage]
	if d == nil {
		d = &indexDraft{Draft: v.version.indexes.states[index.Storage].Index().NewDraft()}
		v.tx.putDraft(index.Storage, d)
	}
	journal, touched := v.writes.table(table.Storage).journal, touchedRows{columns: d.Index().Columns()}
	if !touched.add(journal, d.journal) {
		// Some of what the draft has is undone, or lies after the view.
		if d.creates {
			touched.add(d.journal, nil)
		} else {
			d.Release()
			d.Draft, d.journal = d.Index().NewDraft(), nil
		}
	}
	seen := 0
	if d.watch != nil {
		for _, commit := range d.watch.until(v.version.number) {
			touched.add(commit.journal, nil)
			seen++
		}
	}
	if err := d.Update(ctx, TableRows{v, table}, sortedSet(touched.all), sortedSet(touched.old)); err != nil {
		return nil, err
	}
	if d.watch != nil {
		d.watch.forget(seen)
	}
	d.journal, d.version = journal, v.version.number
	return d, nil
}

func (tx *Tx) putDraft(id catalog.StorageID, d *indexDraft) {
	if tx.drafts == nil {
		tx.drafts = map[catalog.StorageID]*indexDraft{}
	}
	tx.drafts[id] = d
}

// BuildSearchIndex builds a bm25 or hnsw index that the transaction has Put with
// a new storage. Others go on reading and writing the table: what they commit
// meanwhile is taken in before the index is.
func (tx *Tx) BuildSearchIndex(ctx context.Context, index *catalog.Index) error {
	if err := tx.CheckSearchIndex(index); err != nil {
		return err
	}
	return tx.buildSearchIndex(ctx, index)
}

func (tx *Tx) buildSearchIndex(ctx context.Context, index *catalog.Index) error {
	table := catalog.Get[*catalog.Table](tx.Catalog(), index.Table)
	w, err := tx.db.watchTable(table)
	if err != nil {
		return err
	}
	view := tx.Latest()
	defer view.Release()
	d := &indexDraft{creates: true, watch: w, version: view.version.number, journal: view.writes.table(table.Storage).journal}
	ix, err := view.newSearchIndex(ctx, index, table)
	if err == nil {
		d.Draft, err = ix.Create(ctx, TableRows{view, table})
	}
	if err != nil {
		w.stop()
		return err
	}
	tx.putDraft(index.Storage, d)
	return nil
}

func (v *View) newSearchIndex(ctx context.Context, index *catalog.Index, table *catalog.Table) (*search.Index, error) {
	var words []analysis.UserWord
	if index.Method == catalog.BM25 {
		options, err := search.TextOptionsOf(index)
		if err != nil {
			return nil, err
		}
		if options.UserWords != "" {
			source, err := search.UserWordTable(v.catalog, index, options.UserWords)
			if err != nil {
				return nil, err
			}
			if words, err = source.UserWords(ctx, TableRows{v, source.Table}); err != nil {
				return nil, err
			}
		}
	}
	return search.NewIndex(v.db.upkeep.config, index, table, words)
}

// CheckSearchIndex checks the tables that an index's options name.
func (tx *Tx) CheckSearchIndex(index *catalog.Index) error {
	_, err := search.WordTables(tx.Catalog(), index)
	return err
}

// checkSearchKeys computes the indexed expressions of the rows just written.
// They are indexed later, but an error must fail the statement that wrote them.
func (w *Writer) checkSearchKeys(op *operation) error {
	if len(w.computed) == 0 || op.deleted {
		return nil
	}
	touched := touchedRows{columns: op.columns}
	touched.add(op, op.before)
	view := w.tx.Latest()
	defer view.Release()
	for _, index := range w.computed {
		if err := search.CheckKeys(w.frame.Context.Ctx, index, TableRows{view, w.table}, touched.all); err != nil {
			return err
		}
	}
	return nil
}

// endDrafts frees the drafts, and the files of those that were not committed.
func (tx *Tx) endDrafts() {
	for id, d := range tx.drafts {
		d.watch.stop()
		if !tx.indexed.done || !slices.ContainsFunc(tx.indexed.indexes, func(i *catalog.Index) bool { return i.Storage == id }) {
			tx.db.deleteFiles(id, d.Files())
		}
		d.Release()
	}
	tx.drafts = nil
}
