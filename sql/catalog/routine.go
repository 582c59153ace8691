package catalog

import (
	"dowse/sql/function"
	"dowse/sql/types"
)

// Routine stands for a built-in function in a database, as something that has
// privileges. Its Name is the signature. It is not in the catalog: the database
// keeps its ACL.
type Routine struct{ Header }

// Routine returns a function as an object of a database.
func (c *Catalog) Routine(database types.OID, f *function.Func) *Routine {
	r := &Routine{Header{Parent: database, Name: f.Signature(), Owner: c.FounderOID()}}
	if d := Get[*Database](c, database); d != nil {
		r.ACL = d.RoutineACLs[r.Name]
	}
	if r.ACL == nil {
		r.ACL = c.InitialRoutineACL(f)
	}
	return r
}

// InitialRoutineACL returns nil for a function that everyone may call at first.
// Those that call a model, which may cost money, are the owner's alone.
func (c *Catalog) InitialRoutineACL(f *function.Func) ACL {
	if !f.CallsModel {
		return nil
	}
	owner := c.FounderOID()
	return ACL{{Grantee: owner, Grantor: owner, Privileges: Execute}}
}
