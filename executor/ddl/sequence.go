package ddl

import (
	"cmp"
	"math"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// integerMaxima holds each integer type's largest value. Its smallest is -max-1.
var integerMaxima = map[types.OID]int64{types.Int2.OID: math.MaxInt16, types.Int4.OID: math.MaxInt32, types.Int8.OID: math.MaxInt64}

func isInteger(t *types.Type) bool { return integerMaxima[t.OID] != 0 }

func (r *runner) createSequence(s *bound.CreateSequence) error {
	if free, err := r.claim(catalog.Relations, s.NewName); !free || err != nil {
		return err
	}
	return r.newSequence(r.header(s.NewName), s.Options)
}

func (r *runner) newSequence(header catalog.Header, o bound.SequenceOptions) error {
	o.Start.Named, o.Min.Named, o.Max.Named = true, true, true
	sequence := &catalog.Sequence{Header: header, Storage: r.tx.NewStorage(), Type: types.Int8, Increment: 1, Cache: 1}
	if err := r.configure(sequence, o); err != nil {
		return err
	}
	if err := r.put(sequence); err != nil || o.Restart.Value == nil {
		return err
	}
	return r.restart(sequence, *o.Restart.Value)
}

func (r *runner) alterSequence(s *bound.AlterSequence) error {
	if s.Options.OwnedBy != nil && r.isIdentity(s.Sequence) {
		return r.errLinked(s.Sequence, "cannot change ownership of identity sequence")
	}
	return r.changeSequence(s.Sequence, s.Options)
}

func (r *runner) errLinked(sequence *catalog.Sequence, message string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "%s", message).
		WithDetail(`Sequence "%s" is linked to table "%s".`, sequence.Name, r.table(sequence.OwnerTable).Name)
}

// changeSequence applies options. A restart goes to a new storage, so that a
// rollback undoes it.
func (r *runner) changeSequence(old *catalog.Sequence, o bound.SequenceOptions) error {
	if err := r.lock(old, lock.ShareRowExclusive); err != nil {
		return err
	}
	value, _, err := r.tx.DB().SequenceValue(old)
	if err != nil {
		return err
	}
	sequence := catalog.Copy(old)
	if err := r.configure(sequence, o); err != nil {
		return err
	}
	if !o.Restart.Named {
		if err := checkWithin(sequence, "RESTART", value); err != nil {
			return err
		}
		return r.put(sequence)
	}
	sequence.Storage = r.tx.NewStorage()
	if err := r.put(sequence); err != nil {
		return err
	}
	return r.restart(sequence, *cmp.Or(o.Restart.Value, &sequence.Start))
}

func (r *runner) restart(sequence *catalog.Sequence, value int64) error {
	if err := checkWithin(sequence, "RESTART", value); err != nil {
		return err
	}
	return r.tx.DB().SetValue(sequence, value, false)
}

// configure sets and checks the options that a statement names.
func (r *runner) configure(s *catalog.Sequence, o bound.SequenceOptions) error {
	invalid := func(format string, args ...any) error {
		return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
	}
	set := func(field *int64, option bound.SequenceNumber, fallback int64) {
		if option.Named {
			*field = *cmp.Or(option.Value, &fallback)
		}
	}
	oldMax := integerMaxima[s.Type.OID]
	if s.Type = cmp.Or(o.Type, s.Type); !isInteger(s.Type) {
		return invalid("sequence type must be smallint, integer, or bigint")
	}
	// A limit that was its type's follows the type.
	typeMax := integerMaxima[s.Type.OID]
	if s.Max == oldMax {
		s.Max = typeMax
	}
	if s.Min == -oldMax-1 {
		s.Min = -typeMax - 1
	}
	set(&s.Increment, o.Increment, 1)
	set(&s.Cache, o.Cache, 1)
	s.Cycle = *cmp.Or(o.Cycle, &s.Cycle)
	if s.Increment > 0 {
		set(&s.Min, o.Min, 1)
		set(&s.Max, o.Max, typeMax)
		set(&s.Start, o.Start, s.Min)
	} else {
		set(&s.Min, o.Min, -typeMax-1)
		set(&s.Max, o.Max, -1)
		set(&s.Start, o.Start, s.Max)
	}
	switch {
	case s.Increment == 0:
		return invalid("INCREMENT must not be zero")
	case s.Max > typeMax || s.Max < -typeMax-1:
		return invalid("MAXVALUE (%d) is out of range for sequence data type %s", s.Max, s.Type.Display)
	case s.Min > typeMax || s.Min < -typeMax-1:
		return invalid("MINVALUE (%d) is out of range for sequence data type %s", s.Min, s.Type.Display)
	case s.Min >= s.Max:
		return invalid("MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case s.Cache <= 0:
		return invalid("CACHE (%d) must be greater than zero", s.Cache)
	}
	if owner := o.OwnedBy; owner != nil {
		s.OwnerTable, s.OwnerColumn = 0, owner.Column
		if owner.Table != nil && owner.Table.Parent != s.Parent {
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
		} else if owner.Table != nil {
			s.OwnerTable = owner.Table.OID
		}
	}
	return checkWithin(s, "START", s.Start)
}

func checkWithin(s *catalog.Sequence, what string, value int64) error {
	if value < s.Min {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s value (%d) cannot be less than MINVALUE (%d)", what, value, s.Min)
	}
	if value > s.Max {
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s value (%d) cannot be greater than MAXVALUE (%d)", what, value, s.Max)
	}
	return nil
}

// nextValue returns the default that draws a column's values from a sequence.
func nextValue(sequence types.OID, t *types.Type) *expr.Expr {
	name := expr.NewConst(types.RegClass, types.Value{Int: int64(sequence)})
	return cast(&expr.Expr{Kind: expr.Call, Type: types.Int8, Func: function.Lookup("nextval")[0], Args: []*expr.Expr{name}}, t)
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

// isIdentity reports whether an identity column draws from a sequence.
func (r *runner) isIdentity(sequence *catalog.Sequence) bool {
	table := r.table(sequence.OwnerTable)
	return table != nil && r.catalog().IdentitySequence(table, sequence.OwnerColumn) == sequence
}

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
