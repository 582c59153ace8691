package ddl

import (
	"cmp"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// nextValue returns the default that draws a column's values from a sequence.
func nextValue(sequence types.OID, t *types.Type) *expr.Expr {
	name := expr.NewConst(types.RegClass, types.Value{Int: int64(sequence)})
	return expr.Cast(expr.NewCall(function.Lookup("nextval")[0], types.Int8, name), t)
}

func (r *runner) addSequence(table *catalog.Table, column *catalog.Column, a *bound.AddSequence) (err error) {
	switch {
	case !isInteger(column.Type):
		return errIdentityType
	case !column.NotNull:
		return errColumn(sqlerr.ObjectNotInPrerequisiteState, table, column.Name, "must be declared NOT NULL before identity can be added")
	case column.Identity != catalog.NoIdentity:
		return errColumn(sqlerr.ObjectNotInPrerequisiteState, table, column.Name, "is already an identity column")
	case column.Default != nil || column.Generated != nil:
		return errColumn(sqlerr.ObjectNotInPrerequisiteState, table, column.Name, "already has a default value")
	}
	o := a.Options
	if o.Name == "" {
		o.Name, err = r.relationName(table, []string{column.Name}, "seq", false)
	} else {
		_, err = r.claim(catalog.Relations, bound.NewName{Parent: table.Parent, Name: o.Name})
	}
	if err != nil {
		return err
	}
	o.Type, o.OwnedBy = column.Type, &bound.SequenceOwner{Table: table, Column: column.Number}
	header := catalog.Header{OID: r.tx.NewOID(), Parent: table.Parent, Name: o.Name, Owner: table.Owner}
	if err := r.newSequence(header, o); err != nil {
		return err
	}
	return r.editColumn(table, column, func(c *catalog.Column) { c.Identity, c.Default = a.Identity, nextValue(header.OID, c.Type) })
}

var errIdentityType = sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")

func errNotIdentity(table *catalog.Table, column *catalog.Column) *sqlerr.Error {
	return errColumn(sqlerr.ObjectNotInPrerequisiteState, table, column.Name, "is not an identity column")
}

func (r *runner) setIdentity(table *catalog.Table, column *catalog.Column, a *bound.SetIdentity) error {
	sequence := r.catalog().IdentitySequence(table, column.Number)
	if sequence == nil {
		return errNotIdentity(table, column)
	}
	if err := r.changeSequence(sequence, a.Options); err != nil {
		return err
	}
	return r.editColumn(table, column, func(c *catalog.Column) { c.Identity = cmp.Or(a.Identity, c.Identity) })
}

func (r *runner) dropIdentity(table *catalog.Table, column *catalog.Column, a *bound.DropIdentity) error {
	sequence := r.catalog().IdentitySequence(table, column.Number)
	if sequence == nil {
		return r.skip(a.IfExists, errNotIdentity(table, column))
	}
	if err := r.editColumn(table, column, func(c *catalog.Column) { c.Identity, c.Default = catalog.NoIdentity, nil }); err != nil {
		return err
	}
	return r.dropParts([]part{{object: sequence.OID}}, false)
}
