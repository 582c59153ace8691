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

const schemaChangeMessage = "could not serialize access due to a concurrent change of the table's definition"

// IsSchemaChange reports whether a statement failed because a table that it
// writes or locks was altered, truncated or dropped since it was planned. Under
// ReadCommitted it can be rolled back, planned again and retried.
func IsSchemaChange(err error) bool {
	return sqlerr.Is(err, sqlerr.SerializationFailure) && sqlerr.From(err).Message == schemaChangeMessage
}

// lockTable locks a table and checks that it is still as the caller knows it.
func (tx *Tx) lockTable(ctx context.Context, table *catalog.Table, mode lock.Mode) error {
	if err := tx.LockObject(ctx, table.OID, mode); err != nil {
		return err
	}
	if current := catalog.Get[*catalog.Table](tx.Catalog(), table.OID); current == nil || !current.WritesLike(table) {
		return SchemaChange(table)
	}
	return nil
}
