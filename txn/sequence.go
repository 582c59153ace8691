package txn

import (
	"sync"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// A sequence stores a position ahead of the values that it has given out, so
// that few calls wait for the disk and a crash skips values but repeats none.
// The lead doubles each time it is used up, which keeps bulk loads fast.
const (
	firstLead = 32
	maxLead   = 1 << 16
)

type sequence struct {
	mu     sync.Mutex // guards the rest
	loaded bool
	value  int64
	called bool // value has been given out

	// ahead more values are covered by the stored position, under definition.
	definition  *catalog.Sequence
	ahead, lead uint64
}

// withSequence runs use with a sequence's state locked.
func (db *DB) withSequence(definition *catalog.Sequence, use func(*sequence) error) error {
	known, ok := db.sequences.Load(definition.Storage)
	if !ok {
		known, _ = db.sequences.LoadOrStore(definition.Storage, &sequence{})
	}
	s := known.(*sequence)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loaded {
		snapshot := db.store.Snapshot()
		defer snapshot.Close()
		value, called := definition.Start, int64(0)
		if err := readNumbers(snapshot, definition.Storage, positionKey, &value, &called); err != nil {
			return err
		}
		s.loaded, s.value, s.called, s.lead = true, value, called != 0, firstLead
	}
	return use(s)
}

func (db *DB) storePosition(id catalog.StorageID, value int64, called bool) error {
	batch := db.store.NewBatch()
	batch.Set(stateSpace(id), positionKey, encodeNumbers(value, types.BoolValue(called).Int))
	return batch.Commit()
}

// stepsLeft returns how many increments fit between a value and the limit.
func stepsLeft(d *catalog.Sequence, value int64) uint64 {
	switch {
	case d.Increment > 0 && value < d.Max:
		return uint64(d.Max-value) / uint64(d.Increment)
	case d.Increment < 0 && value > d.Min:
		return uint64(value-d.Min) / uint64(-d.Increment)
	}
	return 0
}

// NextValue advances a sequence. No rollback undoes that.
func (db *DB) NextValue(d *catalog.Sequence) (value int64, err error) {
	err = db.withSequence(d, func(s *sequence) error {
		restart, limit, word := d.Min, d.Max, "maximum"
		if d.Increment < 0 {
			restart, limit, word = d.Max, d.Min, "minimum"
		}
		switch {
		case !s.called:
			value = s.value
		case stepsLeft(d, s.value) > 0:
			value = s.value + d.Increment
		case d.Cycle:
			value = restart
		default:
			return sqlerr.New(sqlerr.SequenceGeneratorLimitExceeded,
				`nextval: reached %s value of sequence "%s" (%d)`, word, d.Name, limit)
		}
		if s.ahead > 0 && s.definition == d {
			s.ahead--
		} else {
			ahead := min(s.lead, stepsLeft(d, value))
			if err := db.storePosition(d.Storage, value+int64(ahead)*d.Increment, true); err != nil {
				return err
			}
			s.definition, s.ahead, s.lead = d, ahead, min(2*s.lead, maxLead)
		}
		s.value, s.called = value, true
		return nil
	})
	return value, err
}

// SetValue moves a sequence. If called, its next value is the one after. For a
// move that a rollback undoes, Put the sequence with a new storage first.
func (db *DB) SetValue(d *catalog.Sequence, value int64, called bool) error {
	if value < d.Min || value > d.Max {
		return sqlerr.New(sqlerr.NumericValueOutOfRange,
			`setval: value %d is out of bounds for sequence "%s" (%d..%d)`, value, d.Name, d.Min, d.Max)
	}
	return db.withSequence(d, func(s *sequence) error {
		err := db.storePosition(d.Storage, value, called)
		if err == nil {
			s.value, s.called, s.ahead = value, called, 0
		}
		return err
	})
}

// SequenceValue returns a sequence's position, as SetValue takes it.
func (db *DB) SequenceValue(d *catalog.Sequence) (value int64, called bool, err error) {
	err = db.withSequence(d, func(s *sequence) error {
		value, called = s.value, s.called
		return nil
	})
	return value, called, err
}

// saveSequences stores exact positions, so that a clean restart skips no value.
func (db *DB) saveSequences() (err error) {
	db.sequences.Range(func(id, state any) bool {
		if s := state.(*sequence); s.ahead > 0 {
			err = db.storePosition(id.(catalog.StorageID), s.value, s.called)
		}
		return err == nil
	})
	return err
}
