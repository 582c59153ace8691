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

// sequence finds a sequence. If function is not empty, that function will move it.
func (s sessionState) sequence(oid types.OID, function string) (*catalog.Sequence, error) {
	c := s.tx.Catalog()
	switch object := c.Object(oid).(type) {
	case nil:
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation with OID %d does not exist", oid)
	case *catalog.Sequence:
		if function != "" && s.tx.ReadOnly && !catalog.Get[*catalog.Schema](c, object.Parent).Temporary {
			return nil, errReadOnly(function)
		}
		return object, nil
	default:
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a sequence`, object.Head().Name)
	}
}

func (s sessionState) NextValue(oid types.OID) (int64, error) {
	sequence, err := s.sequence(oid, "nextval()")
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
	sequence, err := s.sequence(oid, "")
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
	return s.sequences.current[s.sequences.last], nil
}

func (s sessionState) SetValue(oid types.OID, value int64, called bool) error {
	sequence, err := s.sequence(oid, "setval()")
	if err != nil {
		return err
	}
	if err = s.db.store.SetValue(sequence, value, called); err == nil && called {
		s.sequences.remember(oid, value)
	}
	return err
}
