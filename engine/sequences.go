package engine

import (
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// sequenceValues is what currval and lastval return.
type sequenceValues struct {
	current map[types.OID]int64
	last    types.OID
}

func (v *sequenceValues) remember(oid types.OID, value int64) {
	if v.current == nil {
		v.current = map[types.OID]int64{}
	}
	v.current[oid] = value
}

// sequence finds a sequence on which the user has one of some privileges.
// If function is not empty, that function will move it.
func (s sessionState) sequence(oid types.OID, enough catalog.Privileges, function string) (*catalog.Sequence, error) {
	c := s.tx.Catalog()
	switch object := c.ObjectIn(s.database.OID, oid).(type) {
	case nil:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation with OID %d does not exist", oid)
	case *catalog.Sequence:
		if !s.rights().Has(object, enough) && (function != "nextval()" || !s.drawsIdentity(object)) {
			return nil, catalog.Denied(object)
		}
		if function != "" && s.tx.ReadOnly && !catalog.Get[*catalog.Schema](c, object.Parent).Temporary {
			return nil, errReadOnly(function)
		}
		return object, nil
	default:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, object.Head().Name)
	}
}

// drawsIdentity reports whether a sequence is an identity column's, in a table that
// the user may write. That needs no privilege on the sequence.
func (s sessionState) drawsIdentity(sequence *catalog.Sequence) bool {
	c := s.tx.Catalog()
	table := catalog.Get[*catalog.Table](c, sequence.OwnerTable)
	return table != nil && s.rights().HasColumns(table, catalog.Insert|catalog.Update) && c.IdentitySequence(table, sequence.OwnerColumn) == sequence
}

func (s sessionState) NextValue(oid types.OID) (int64, error) {
	sequence, err := s.sequence(oid, catalog.Usage|catalog.Update, "nextval()")
	if err != nil {
		return 0, err
	}
	value, err := s.db.store.NextValue(sequence)
	if err == nil {
		s.sequences.remember(oid, value)
		s.sequences.last = oid
	}
	return value, err
}

func (s sessionState) CurrentValue(oid types.OID) (int64, error) {
	sequence, err := s.sequence(oid, catalog.Usage|catalog.Select, "")
	if err != nil {
		return 0, err
	}
	value, ok := s.sequences.current[oid]
	if !ok {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, sequence.Name)
	}
	return value, nil
}

func (s sessionState) LastValue() (int64, error) {
	if s.tx.Catalog().Object(s.sequences.last) == nil {
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return s.CurrentValue(s.sequences.last)
}

func (s sessionState) SetValue(oid types.OID, value int64, called bool) error {
	sequence, err := s.sequence(oid, catalog.Update, "setval()")
	if err != nil {
		return err
	}
	if err = s.db.store.SetValue(sequence, value, called); err == nil && called {
		s.sequences.remember(oid, value)
	}
	return err
}
