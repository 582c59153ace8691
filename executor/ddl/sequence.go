package ddl

import (
	"cmp"
	"math"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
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
	if s.Options.OwnedBy != nil && r.catalog().IsIdentity(s.Sequence) {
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
