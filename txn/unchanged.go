package txn

import (
	"context"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/txn/lock"
)

// LockUnchanged locks an object, and fails if it is no longer as given: see
// IsSchemaChange.
func (tx *Tx) LockUnchanged(ctx context.Context, object catalog.Object, mode lock.Mode) error {
	h := object.Head()
	if err := tx.LockObject(ctx, h.OID, mode); err != nil {
		return err
	}
	if tx.Catalog().Object(h.OID) != object {
		return sqlerr.New(sqlerr.SerializationFailure, schemaChangeMessage).WithDetail("Another transaction changed %q.", h.Name)
	}
	return nil
}
