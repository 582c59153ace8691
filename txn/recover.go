package txn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"dowse/search"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
)

// recover publishes the version that the store holds, then clears away what
// connections and unfinished transactions left behind.
func (db *DB) recover() error {
	v := &version{snapshot: db.store.Snapshot(), tables: newTableTree()}
	db.newest.Store(v.retain())

	number, oid, storageID := int64(0), int64(types.FirstUserOID-1), int64(0)
	if err := readNumbers(v.snapshot, storage.System, countersKey, &number, &oid, &storageID); err != nil {
		return err
	}
	v.number = uint64(number)
	db.lastOID.Store(uint32(oid))
	db.lastStorage.Store(uint64(storageID))

	var err error
	if v.catalog, err = readCatalog(v.snapshot); err != nil {
		return err
	}
	for object := range v.catalog.Objects() {
		if table, ok := object.(*catalog.Table); ok {
			state := &tableState{heap: &heap{}, width: len(table.Columns)}
			if err := readNumbers(v.snapshot, table.Storage, tallyKey, &state.rows, &state.end); err != nil {
				return err
			}
			state.heap.lastID.Store(max(0, state.end-1))
			db.chunks.Cover(&state.heap.chunks, state.end)
			v.tables.ReplaceOrInsert(tableEntry{table.Storage, state})
		}
	}
	if err := db.deleteOrphans(v); err != nil {
		return err
	}
	if err := db.dropTemporarySchemas(); err != nil {
		return err
	}
	defer db.store.NarrowCache()()
	return db.loadSearchIndexes()
}

func readCatalog(snapshot *storage.Snapshot) (*catalog.Catalog, error) {
	var encoded [][]byte
	it := snapshot.Iter(objectSpace, nil, nil)
	for ok := it.First(); ok; ok = it.Next() {
		value, err := it.Value()
		if err != nil {
			return nil, errors.Join(err, it.Close())
		}
		encoded = append(encoded, bytes.Clone(value))
	}
	if err := it.Close(); err != nil {
		return nil, err
	}
	return catalog.Decode(encoded)
}

// deleteOrphans removes keys written ahead for objects that never committed.
// Their storage ids may be given out again.
func (db *DB) deleteOrphans(v *version) error {
	known := map[uint64]bool{storage.System: true}
	for object := range v.catalog.Objects() {
		known[uint64(storageOf(object))] = true
	}
	owners, err := v.snapshot.Owners()
	if err != nil {
		return err
	}
	return db.install(func(c *commit) error {
		for _, owner := range owners {
			if !known[owner] {
				c.batch.DeleteOwner(owner)
			}
		}
		return nil
	})
}

func (db *DB) dropTemporarySchemas() error {
	tx := db.Begin(ReadCommitted)
	objects := tx.Catalog()
	for object := range objects.Objects() {
		if isTemporary(objects, object) {
			tx.Drop(object.Head().OID)
		}
	}
	return tx.Commit()
}

// isTemporary reports whether an object is a temporary schema or is in one.
func isTemporary(c *catalog.Catalog, object catalog.Object) bool {
	schema, ok := object.(*catalog.Schema)
	if !ok {
		schema = catalog.Get[*catalog.Schema](c, object.Head().Parent)
	}
	return schema != nil && schema.Temporary
}

// loadSearchIndexes brings the stored indexes back after a restart.
func (db *DB) loadSearchIndexes() error {
	view := db.Snapshot()
	defer view.Release()
	for object := range view.catalog.Objects() {
		if index, ok := object.(*catalog.Index); ok && search.IsIndex(index) {
			if err := view.loadSearchIndex(db.upkeep.ctx, index); err != nil {
				return fmt.Errorf("could not load index %q: %w", index.Name, err)
			}
		}
	}
	return nil
}

func (v *View) loadSearchIndex(ctx context.Context, index *catalog.Index) error {
	table := catalog.Get[*catalog.Table](v.catalog, index.Table)
	fresh := func() (*search.Index, error) { return v.newSearchIndex(ctx, index, table) }
	var state *search.State
	err := v.db.install(func(c *commit) (err error) {
		var cause error
		state, cause, err = search.Load(ctx, fresh, v.db.upkeep.config, index, v.version.snapshot, TableRows{v, table}, c.batch)
		if err != nil {
			return err
		}
		if cause != nil {
			slog.Warn("an index was rebuilt from its table", "index", index.Name, "cause", cause)
			v.db.upkeep.rebuilt = append(v.db.upkeep.rebuilt, index.Name)
		}
		c.setIndex(index.Storage, state, true)
		return nil
	})
	if state != nil {
		state.Release()
	}
	return err
}

// RebuiltIndexes names the search indexes that Open found damaged or out of date,
// and made again from their rows.
func (db *DB) RebuiltIndexes() []string { return db.upkeep.rebuilt }
