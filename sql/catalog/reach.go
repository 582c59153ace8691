package catalog

import "dowse/sql/types"

// IsTemporary reports whether an object is in a temporary schema.
func (c *Catalog) IsTemporary(object Object) bool {
	schema := Get[*Schema](c, object.Head().Parent)
	return schema != nil && schema.Temporary
}

// Sees reports whether a database's connections can reach an object: one of its own,
// or one that all databases share. OIDs are easily guessed.
func (c *Catalog) Sees(database types.OID, object Object) bool {
	h := object.Head()
	if h.Parent < types.FirstUserOID || h.Parent == database {
		return true
	}
	parent := c.Object(h.Parent)
	return parent != nil && parent.Head().Parent == database
}

// ObjectIn is Object for what a database sees.
func (c *Catalog) ObjectIn(database, oid types.OID) Object {
	if object := c.Object(oid); object != nil && c.Sees(database, object) {
		return object
	}
	return nil
}

// TypeIn is Type for what a database sees.
func (c *Catalog) TypeIn(database, oid types.OID) *types.Type {
	t := c.Type(oid)
	if oid >= types.FirstUserOID && t != nil && c.ObjectIn(database, t.Base().OID) == nil {
		return nil
	}
	return t
}
