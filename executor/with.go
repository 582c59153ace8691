package executor

import (
	"dowse/executor/rowset"
	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/types"
)

// commonTable keeps the rows of a WITH query, which runs only as far as its
// readers ask. A recursion's working table is one with no source.
type commonTable struct {
	rows          *store
	source        operator
	reads         *dependencies // of the source
	opened, ended bool
	// version changes whenever the rows are replaced.
	version int
}

func (t *commonTable) restart() {
	t.rows.clear()
	t.opened, t.ended = false, t.source == nil
	t.version++
}

// grow adds the source's next batch.
func (t *commonTable) grow() error {
	if !t.opened {
		t.opened = true
		if err := t.source.open(); err != nil {
			return err
		}
	}
	batch, err := t.source.next()
	if t.ended = batch == nil || err != nil; t.ended {
		return err
	}
	return t.rows.add(batch)
}

type commonScan struct {
	table  *commonTable
	reader rowset.Reader
}

func (s *commonScan) open() error {
	s.reader.Rewind()
	return nil
}

func (s *commonScan) next() (*types.Batch, error) {
	for {
		if batch := s.reader.Next(s.table.rows.Store); batch != nil || s.table.ended {
			return batch, nil
		}
		if err := s.table.grow(); err != nil {
			return nil, err
		}
	}
}

type with struct {
	tables, writers []*commonTable
	body            operator
}

func (b *builder) with(n *bound.With) operator {
	w := new(with)
	for _, definition := range n.Tables {
		table := &commonTable{rows: b.newStore(definition.Query.Columns()), source: b.buildCommon(definition)}
		table.reads = b.dependencies(planner.FindDependencies(definition.Query))
		b.tables[definition.ID] = table
		w.tables = append(w.tables, table)
		if bound.Writes(definition.Query) {
			w.writers = append(w.writers, table)
		}
	}
	w.body = b.build(n.Body)
	return w
}

// open keeps the rows of the tables that do not depend on the outer row.
func (w *with) open() error {
	for _, table := range w.tables {
		if table.reads.changed() {
			table.restart()
		}
	}
	return w.body.open()
}

func (w *with) pace(rows int64) { pace(w.body, rows) }

func (w *with) next() (*types.Batch, error) {
	batch, err := w.body.next()
	if batch != nil || err != nil {
		return batch, err
	}
	for _, table := range w.writers {
		for !table.ended {
			if err := table.grow(); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

type recursive struct {
	*Program
	seed, step, current operator
	working             *commonTable
	produced            *store  // by the current round
	seen                *keySet // nil for UNION ALL
	out                 types.Batch
}

func (b *builder) recursive(n *bound.Recursive) operator {
	r := &recursive{Program: b.Program, working: &commonTable{rows: b.newStore(n.Outputs)}, produced: b.newStore(n.Outputs)}
	b.tables[n.Working] = r.working
	r.seed, r.step = b.build(n.Seed), b.build(n.Step)
	if !n.All {
		r.seen = b.newKeySet()
	}
	return r
}

func (r *recursive) open() error {
	if r.seen != nil {
		r.seen.clear()
	}
	r.produced.clear()
	r.current = r.seed
	return r.seed.open()
}

func (r *recursive) next() (*types.Batch, error) {
	for {
		batch, err := narrow(r.current, &r.out, r.newRows)
		if batch != nil {
			return batch, r.produced.add(batch)
		}
		if err != nil || r.produced.Len() == 0 {
			return nil, err
		}
		r.working.restart()
		r.working.rows, r.produced, r.current = r.produced, r.working.rows, r.step
		if err := r.step.open(); err != nil {
			return nil, err
		}
	}
}

func (r *recursive) newRows(batch *types.Batch) ([]int32, error) {
	if err := r.interrupted(); err != nil || r.seen == nil {
		return batch.Rows, err
	}
	return r.seen.addNew(batch.Columns, batch.Rows)
}
