package executor

import (
	"slices"

	"dowse/planner"
	"dowse/search"
	"dowse/search/gin"
	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/txn"
)

// ginScan reads the rows that a gin index names. It tests them only if the
// postings leave doubt, and scans the table if they rule out no row.
type ginScan struct {
	*Program
	node    *planner.IndexScan
	values  map[*planner.KeyTest]expr.Evaluator
	recheck *expr.Predicate
	// Both readers give the node's columns and then the row id. The second adds
	// what recheck needs.
	plain, checking *txn.Reader

	finder    search.Finder
	found     search.RowSet
	ids       []int64
	pending   []int64 // the ids still to read
	exact     bool
	whole     bool // every row is a candidate
	scanning  bool
	batchSize int
	rows      []int32
	out       types.Batch
}

func (b *builder) ginScan(n *planner.IndexScan) operator {
	s := &ginScan{Program: b.Program, node: n, values: map[*planner.KeyTest]expr.Evaluator{}}
	var compile func(tests []*planner.KeyTest)
	compile = func(tests []*planner.KeyTest) {
		for _, t := range tests {
			s.values[t] = b.evaluator(t.Value, nil)
			compile(t.Parts)
		}
	}
	compile(n.GIN.Tests)
	reads := append(slices.Clip(n.Reads), bound.ScanColumn{Type: types.Int8, Number: bound.RowID})
	s.plain = newReader(n.Table, reads)
	for _, column := range n.GIN.Reads {
		if !slices.Contains(n.Reads, column) {
			reads = append(reads, column)
		}
	}
	s.checking, s.recheck = newReader(n.Table, reads), b.predicate(n.GIN.Recheck(), (&bound.Scan{Reads: reads}).Columns())
	return s
}

func (s *ginScan) formula(kind expr.Kind, tests []*planner.KeyTest) (_ gin.Formula, err error) {
	parts := make([]gin.Formula, len(tests))
	for i, t := range tests {
		var value types.Value
		if t.Kind != expr.Call {
			parts[i], err = s.formula(t.Kind, t.Parts)
		} else if value, err = expr.Scalar(s.values[t]); err == nil {
			parts[i], err = t.Key.Formula(t.Operator, value)
		}
		if err != nil {
			return gin.Formula{}, err
		}
	}
	if kind == expr.Or {
		return gin.Or(parts...), nil
	}
	return gin.And(parts...), nil
}

func (s *ginScan) open() error {
	s.pending, s.scanning, s.batchSize = nil, false, firstIndexBatch
	formula, err := s.formula(expr.And, s.node.GIN.Tests)
	if err != nil {
		return err
	}
	ctx := s.env.Context.Ctx
	state, err := s.env.View.SearchIndex(ctx, s.node.Index)
	if err != nil {
		return err
	}
	if s.whole = state == nil || formula.Kind == gin.Everything; s.whole {
		s.exact, s.scanning = false, true
		s.checking.Scan(s.env.View)
		return nil
	}
	s.found.Reset()
	if err := s.finder.Find(ctx, state, &formula, &s.found); err != nil {
		return err
	}
	s.ids = s.found.AppendTo(s.ids[:0])
	s.pending, s.exact = s.ids, formula.Exact
	return nil
}

func (s *ginScan) next() (*types.Batch, error) {
	for s.scanning || len(s.pending) > 0 {
		if err := s.interrupted(); err != nil {
			return nil, err
		}
		batch, err := s.read()
		if err != nil {
			return nil, err
		} else if batch == nil {
			continue
		}
		rows := batch.Rows
		if s.scanning && !s.whole {
			ids := batch.Columns[len(s.node.Reads)].Ints
			s.rows = slices.DeleteFunc(append(s.rows[:0], rows...), func(row int32) bool { return !s.found.Has(ids[row]) })
			rows = s.rows
		}
		if !s.exact && len(rows) > 0 {
			if rows, err = s.recheck.Select(batch.Columns, rows); err != nil {
				return nil, err
			}
		}
		if len(rows) > 0 {
			s.out = types.Batch{Columns: batch.Columns[:len(s.node.Reads)], Rows: rows}
			return &s.out, nil
		}
	}
	return nil, nil
}

// denseCandidates is how many of a chunk's rows are better scanned than fetched.
const denseCandidates = types.BatchSize / 16

// read returns more rows, or nil at the end of a stretch that was scanned.
func (s *ginScan) read() (*types.Batch, error) {
	reader := s.checking
	if s.exact {
		reader = s.plain
	}
	if !s.scanning {
		ids := s.pending
		n, _ := slices.BinarySearch(ids, (ids[0]/types.BatchSize+1)*types.BatchSize)
		if n < denseCandidates {
			n = min(len(ids), s.batchSize)
			s.pending, s.batchSize = ids[n:], min(4*s.batchSize, types.BatchSize)
			return reader.Fetch(s.env.View, ids[:n])
		}
		s.pending = ids[n:]
		reader.ScanRange(s.env.View, ids[0], ids[n-1]+1)
	}
	batch, err := reader.Next()
	s.scanning = batch != nil
	return batch, err
}
