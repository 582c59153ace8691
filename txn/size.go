package txn

import "dowse/sql/catalog"

// Size returns about how many bytes the committed contents of a storage take on disk.
func (db *DB) Size(id catalog.StorageID) (int64, error) { return db.store.Size(uint64(id)) }
