package txn

import (
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/storage"
)

// NewOID returns an OID that no object has had.
func (tx *Tx) NewOID() types.OID { return types.OID(tx.db.lastOID.Add(1)) }

// NewStorage returns an empty storage for a table, an index or a sequence.
func (tx *Tx) NewStorage() catalog.StorageID { return catalog.StorageID(tx.db.lastStorage.Add(1)) }

// Put adds or replaces an object. The caller holds the locks that the change
// needs. A storage that no object names any more is deleted at commit.
func (tx *Tx) Put(object catalog.Object) {
	tx.change(catalog.Change{OID: object.Head().OID, Object: object})
}

// Drop removes an object, and at commit its storage.
func (tx *Tx) Drop(oid types.OID) { tx.change(catalog.Change{OID: oid}) }

func (tx *Tx) change(change catalog.Change) {
	tx.writes = tx.writes.clone()
	tx.writes.changes = append(tx.writes.changes, change)
}

// Catalog returns the newest committed objects, with the transaction's changes.
func (tx *Tx) Catalog() *catalog.Catalog { return tx.catalogOver(tx.db.newest.Load().catalog) }

// derivedCatalog remembers the result of applying changes to a base.
type derivedCatalog struct {
	base, result *catalog.Catalog
	applied      int // how many of the transaction's changes
}

func (tx *Tx) catalogOver(base *catalog.Catalog) *catalog.Catalog {
	if tx.writes == nil || len(tx.writes.changes) == 0 {
		return base
	}
	d, changes := &tx.schema, tx.writes.changes
	if d.base != base {
		*d = derivedCatalog{base: base, result: base}
	}
	d.result, d.applied = d.result.Apply(changes[d.applied:]...), len(changes)
	return d.result
}

// addChanges applies a transaction's DDL to the version under construction.
func (c *commit) addChanges(tx *Tx) error {
	before, after := c.prev.catalog, tx.catalogOver(c.prev.catalog)
	c.next.catalog = after

	kept, seen := map[catalog.StorageID]bool{0: true}, map[types.OID]bool{}
	var named []catalog.StorageID // every storage that these objects have had
	for _, change := range tx.writes.changes {
		named = append(named, storageOf(change.Object))
		if seen[change.OID] {
			continue
		}
		seen[change.OID] = true
		named = append(named, storageOf(before.Object(change.OID)))
		object := after.Object(change.OID)
		kept[storageOf(object)] = true
		if err := c.putObject(tx, change.OID, object); err != nil {
			return err
		}
	}
	c.dropped = map[catalog.StorageID]bool{}
	for _, id := range named {
		if !kept[id] && !c.dropped[id] {
			c.dropped[id] = true
			c.batch.DeleteOwner(uint64(id))
			c.next.tables.Delete(tableEntry{storage: id})
		}
	}
	return nil
}

func (c *commit) putObject(tx *Tx, oid types.OID, object catalog.Object) error {
	key := storage.NumberKey(uint64(oid))
	if object == nil {
		c.batch.Delete(objectSpace, key)
		return nil
	}
	if err := c.checkPlace(object); err != nil {
		return err
	}
	encoded, err := catalog.Encode(object)
	if err != nil {
		return err
	}
	c.batch.Set(objectSpace, key, encoded)
	if table, ok := object.(*catalog.Table); ok {
		state := *c.prev.table(table.Storage)
		state.heap, state.width = tx.heapOf(c.prev, table), len(table.Columns)
		c.next.tables.ReplaceOrInsert(tableEntry{table.Storage, &state})
	}
	return nil
}

// checkPlace is the last guard against an object whose name another transaction
// took, or whose parent it dropped. Locks should have prevented both.
func (c *commit) checkPlace(object catalog.Object) error {
	h := object.Head()
	if h.Parent != 0 && c.prev.catalog.Object(h.Parent) == nil && c.next.catalog.Object(h.Parent) == nil {
		return sqlerr.New(sqlerr.SerializationFailure, "the schema or database of %q was concurrently dropped", h.Name)
	}
	rival := c.prev.catalog.Named(catalog.NamespaceOf(object), h.Parent, h.Name)
	if rival == nil || rival.Head().OID == h.OID {
		return nil
	}
	if rival = c.next.catalog.Object(rival.Head().OID); rival != nil && rival.Head().Parent == h.Parent && rival.Head().Name == h.Name {
		return sqlerr.New(sqlerr.UniqueViolation, "an object named %q was concurrently created", h.Name)
	}
	return nil
}

// heapOf returns the heap of a table's storage, committed in v or not.
func (tx *Tx) heapOf(v *version, table *catalog.Table) *heap {
	if state := v.table(table.Storage); state != noTable {
		return state.heap
	}
	if tx.heaps == nil {
		tx.heaps = map[catalog.StorageID]*heap{}
	}
	if tx.heaps[table.Storage] == nil {
		tx.heaps[table.Storage] = &heap{}
	}
	return tx.heaps[table.Storage]
}
