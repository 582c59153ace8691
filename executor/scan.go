package executor

import (
	"slices"

	"dowse/planner"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/txn"
)

func newReader(table *catalog.Table, columns []bound.ScanColumn) *txn.Reader {
	return txn.NewReader(table, bound.NumbersOf(columns))
}

type scan struct {
	*Program
	reader *txn.Reader
}

func (b *builder) scan(n *bound.Scan) operator { return &scan{b.Program, newReader(n.Table, n.Reads)} }

func (s *scan) open() error {
	s.reader.Scan(s.env.View)
	return nil
}

func (s *scan) next() (*types.Batch, error) {
	if err := s.interrupted(); err != nil {
		return nil, err
	}
	return s.reader.Next()
}

// An index scan starts with few rows, in case a LIMIT wants no more, and goes on
// with ever larger batches.
const firstIndexBatch = 16

type indexScan struct {
	*Program
	node          *planner.IndexScan
	equal         []expr.Evaluator // nil for IS NULL
	in, low, high expr.Evaluator
	reader        *txn.Reader // nil if the entries have all that is read

	entries   txn.IndexScan
	selected  txn.Range
	scanning  bool
	batchSize int
}

func (b *builder) indexScan(n *planner.IndexScan) operator {
	if n.GIN != nil {
		return b.ginScan(n)
	}
	s := &indexScan{
		Program: b.Program, node: n,
		equal: mapSlice(n.Equal, func(e *expr.Expr) expr.Evaluator { return b.evaluator(e, nil) }),
		in:    b.evaluator(n.In, nil), low: b.evaluator(n.Low.Value, nil), high: b.evaluator(n.High.Value, nil),
	}
	if n.GivesUpAt > 0 || !s.entries.Cover(n.Index, bound.NumbersOf(n.Reads)) {
		s.reader = newReader(n.Table, n.Reads)
	}
	b.rests = append(b.rests, s.entries.Linger())
	if n.In != nil || len(n.Equal) > 0 {
		s.entries.Guess(n.Table, n.Index, s.reader)
	}
	if n.GivesUpAt > 0 {
		return &triedIndex{indexScan: s}
	}
	return s
}

func (s *indexScan) open() error {
	if s.batchSize = firstIndexBatch; s.node.Leads {
		// Grouping and then sorting each take one group more, to see that the last has ended.
		s.pace(int64(1.2*s.node.Expected()) + 2)
	}
	// A comparison with NULL holds for no row.
	var err error
	possible := true
	operand := func(e expr.Evaluator) (v types.Value) {
		if e == nil {
			return types.Null
		}
		if possible {
			v, err = expr.Scalar(e)
			possible = err == nil && !v.Null
		}
		return v
	}
	s.selected = txn.Range{Equal: s.selected.Equal[:0], NotNull: s.node.NotNull, Reverse: s.node.Reverse}
	for _, e := range s.equal {
		s.selected.Equal = append(s.selected.Equal, operand(e))
	}
	s.selected.Low, s.selected.High = rangeBound(s.node.Low, operand(s.low)), rangeBound(s.node.High, operand(s.high))
	if list := operand(s.in); possible && s.in != nil {
		s.selected.In = types.Array(list.Str).Values()
		possible = len(s.selected.In) > 0
	}
	if s.scanning = possible; possible {
		s.entries.Open(s.env.View, s.node.Index, s.selected)
	}
	return err
}

func (s *indexScan) pace(rows int64) { s.batchSize = int(min(rows, types.BatchSize)) }

func rangeBound(end planner.RangeEnd, v types.Value) txn.Bound {
	switch {
	case end.Value == nil:
		return txn.Bound{}
	case end.Inclusive:
		return txn.Bound{Kind: txn.Inclusive, Value: v}
	}
	return txn.Bound{Kind: txn.Exclusive, Value: v}
}

func (s *indexScan) next() (*types.Batch, error) {
	if err := s.interrupted(); err != nil || !s.scanning {
		return nil, err
	}
	ids, err := s.entries.Next(s.batchSize)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if s.batchSize = min(2*s.batchSize, types.BatchSize); s.reader == nil {
		return s.entries.Covered(), nil
	}
	return s.reader.Fetch(s.env.View, ids)
}

// triedIndex reads a range of an index if that proves short, and else the whole table.
type triedIndex struct {
	*indexScan
	most         int
	tried, whole bool
	ids          []int64 // still to fetch
}

func (t *triedIndex) open() error {
	t.most, t.tried, t.whole, t.ids = t.node.GivesUpAt, false, false, nil
	return t.indexScan.open()
}

// With many more rows in the range than are wanted, a scan soon finds enough.
func (t *triedIndex) pace(rows int64) {
	t.most = int(min(int64(t.most), 256+16*min(rows, int64(t.most))))
}

func (t *triedIndex) next() (_ *types.Batch, err error) {
	if err := t.interrupted(); err != nil || !t.scanning {
		return nil, err
	}
	if !t.tried {
		if t.ids, err = t.entries.Next(t.most + 1); err != nil {
			return nil, err
		}
		if t.tried, t.whole = true, len(t.ids) > t.most; t.whole {
			t.reader.Scan(t.env.View)
		} else {
			slices.Sort(t.ids)
		}
	}
	if t.whole {
		return t.reader.Next()
	}
	ids := t.ids[:min(len(t.ids), types.BatchSize)]
	if t.ids = t.ids[len(ids):]; len(ids) == 0 {
		return nil, nil
	}
	return t.reader.Fetch(t.env.View, ids)
}

// fetch reads a table's columns for the row ids in its input.
type fetch struct {
	*Program
	input  operator
	row    int // the ids' place in the input
	reader *txn.Reader
	ids    []int64
	out    types.Batch
}

func (b *builder) fetch(n *planner.Fetch) operator {
	return &fetch{Program: b.Program, input: b.build(n.Input), row: expr.IndexOf(n.Input.Columns(), n.Row), reader: newReader(n.Table, n.Reads)}
}

func (f *fetch) open() error { return f.input.open() }

func (f *fetch) next() (*types.Batch, error) {
	batch, err := f.input.next()
	if batch == nil || err != nil {
		return nil, err
	}
	f.ids = idsBySlot(f.ids, batch.Columns[f.row], batch.Rows)
	fetched, err := f.reader.Fetch(f.env.View, f.ids)
	if err != nil {
		return nil, err
	}
	f.out.Columns, f.out.Rows = append(append(f.out.Columns[:0], batch.Columns...), fetched.Columns...), batch.Rows
	return &f.out, nil
}
