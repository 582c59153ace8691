package txn

import (
	"context"

	"dowse/internal/lock"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// LockUnchanged locks an object, and fails if it is no longer as given: see
// IsSchemaChange.
func (tx *Tx) LockUnchanged(ctx context.Context, object catalog.Object, mode lock.Mode) error {
	h := object.Head()
	if err := tx.LockObject(ctx, h.OID, mode); err != nil {
		return err
	}
	if tx.Catalog().Object(h.OID) != object {
		return SchemaChange(object)
	}
	return nil
}

// SchemaChange returns the error that IsSchemaChange knows, for an object that
// another transaction has changed.
func SchemaChange(object catalog.Object) error {
	return sqlerr.New(sqlerr.SerializationFailure, schemaChangeMessage).
		WithDetail("Another transaction changed %s %q.", catalog.KindOf(object), object.Head().Name)
}
