package bound

import "dowse/sql/types"

// SetConstraints is SET CONSTRAINTS. With no Constraints it means them all.
type SetConstraints struct {
	Constraints []types.OID
	Deferred    bool
}

// Tag implements Statement.
func (*SetConstraints) Tag() string { return "SET CONSTRAINTS" }
