package executor

import (
	"maps"
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Deferred holds a transaction's checks of deferred foreign keys. The zero value
// is ready; a nil one defers nothing.
type Deferred struct {
	DeferredState
	// retired are notes that were checked or undone. A savepoint may bring them back.
	retired noteQueue
}

// DeferredState is what a savepoint keeps of a Deferred. Its notes may gain keys
// afterwards, which does no harm: see verify.
type DeferredState struct {
	notes noteQueue
	// What SET CONSTRAINTS said, by the constraint's OID, or 0 for all.
	modes map[types.OID]bool
}

// Restore goes back to an earlier state.
func (d *Deferred) Restore(state DeferredState) {
	kept := 0
	for kept < min(len(d.notes), len(state.notes)) && d.notes[kept] == state.notes[kept] {
		kept++
	}
	d.retired = append(d.retired, d.notes[kept:]...)
	d.notes, d.modes = slices.Clip(state.notes), state.modes
}

// RefusePending fails a command on a table whose writes have yet to be checked.
func (d *Deferred) RefusePending(command string, table *catalog.Table) error {
	if d == nil || !slices.ContainsFunc(d.notes, func(n *keyNotes) bool { return n.written().OID == table.OID }) {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectInUse, `cannot %s "%s" because it has pending trigger events`, command, table.Name).
		WithHint("Run SET CONSTRAINTS ALL IMMEDIATE first.")
}

func (d *Deferred) defers(key *catalog.ForeignKey) bool {
	if d == nil || !key.Deferrable {
		return false
	}
	for _, oid := range []types.OID{key.OID, 0} {
		if deferred, ok := d.modes[oid]; ok {
			return deferred
		}
	}
	return key.Deferred
}

// Set is SET CONSTRAINTS, for all of them if none is given.
func (d *Deferred) Set(env *Env, constraints []types.OID, deferred bool) error {
	modes := map[types.OID]bool{}
	if len(constraints) == 0 {
		modes[0] = deferred
	} else {
		maps.Copy(modes, d.modes)
	}
	for _, oid := range constraints {
		modes[oid] = deferred
	}
	d.modes = modes
	due := func(n *keyNotes) bool { return !d.defers(n.ForeignKey) }
	if err := d.check(env, due); err != nil {
		return err
	}
	d.Restore(DeferredState{slices.DeleteFunc(slices.Clone(d.notes), due), modes})
	return nil
}

// Pending reports whether Check has anything to do.
func (d *Deferred) Pending() bool { return len(d.notes) > 0 }

// Check runs the checks that waited for the commit. It does not read env.View.
func (d *Deferred) Check(env *Env) error { return d.check(env, func(*keyNotes) bool { return true }) }

func (d *Deferred) check(env *Env, due func(*keyNotes) bool) error {
	owner, objects := &Program{env: *env}, env.Tx.Catalog()
	for _, notes := range d.notes {
		// The tables may have been altered or dropped since the notes were made.
		child := catalog.Get[*catalog.Table](objects, notes.child.OID)
		if child == nil || !due(notes) {
			continue
		}
		i := slices.IndexFunc(child.ForeignKeys, func(key catalog.ForeignKey) bool { return key.OID == notes.OID })
		if i < 0 {
			continue
		}
		notes.link = findLink(objects, child, &child.ForeignKeys[i])
		for k, number := range notes.ReferencedColumns {
			if notes.parent.Column(number).Type.OID != notes.rows.Columns[k].Type.OID {
				return sqlerr.New(sqlerr.ObjectInUse, `the key of table "%s" changed its type while checks of it were deferred`, notes.parent.Name)
			}
		}
		if err := owner.keyChecker().enforce(notes); err != nil {
			return err
		}
	}
	return nil
}

// Clear forgets everything, at the transaction's end.
func (d *Deferred) Clear() {
	d.notes.clear()
	d.retired.clear()
	d.modes = nil
}
