package catalog

import (
	"slices"

	"dowse/sql/types"
)

// The options of a view.
const (
	// SecurityInvoker makes a view read with its reader's rights, not its owner's.
	SecurityInvoker = "security_invoker"
	// SecurityBarrier makes a view's conditions run before its reader's.
	SecurityBarrier = "security_barrier"
)

// Enables reports whether one of the view's options is on.
func (v *View) Enables(name string) bool {
	return slices.ContainsFunc(v.Options, func(o Option) bool {
		value, err := types.Bool.Parse(nil, o.Value)
		return o.Name == name && err == nil && value.Int != 0
	})
}

// Reads reports whether the view reads a column of a table or a view.
func (v *View) Reads(relation types.OID, number ColumnNumber) bool {
	return slices.ContainsFunc(v.Sources, func(s ViewSource) bool { return s.OID == relation && slices.Contains(s.Used, number) })
}
