package txn

import "dowse/storage"

type backup struct {
	version  *version
	archiver *storage.Archiver
}

// Archive returns the transaction's backup: of all that was committed before the
// first call. It can be read until the transaction ends.
func (tx *Tx) Archive() *storage.Archiver {
	if tx.backup == nil {
		v := tx.db.acquire()
		tx.backup = &backup{v, v.snapshot.Archive()}
	}
	return tx.backup.archiver
}
