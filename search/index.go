package search

import (
	"context"
	"slices"
	"sync/atomic"

	"dowse/internal/cores"
	"dowse/internal/progress"
	"dowse/lexical/analysis"
	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/types"
	"dowse/storage"
	"dowse/vector"
)

// Table is one table's rows, as some snapshot sees them.
type Table interface {
	// RowIDs lists all rows in order.
	RowIDs(ctx context.Context) ([]int64, error)
	// Read visits those of the rows that exist, in the order of ids, which is
	// increasing. A batch has the row id and then the given columns. Several
	// goroutines may read at once.
	Read(ctx context.Context, columns []catalog.ColumnNumber, ids []int64, visit func(*types.Batch) error) error
	// Strings returns a reader of a column that holds strings. Close it after use.
	Strings(column catalog.ColumnNumber) StringReader
}

// StringReader reads one column a row at a time, for one goroutine.
type StringReader interface {
	// Read returns a row's value, which lasts until the next call. It is empty if
	// the row is missing or the value NULL.
	Read(id int64) (string, error)
	Close() error
}

// Config is what all indexes of a store share.
type Config struct {
	Store  *storage.Store
	Budget *memory.Budget
	// FlushRows, if set, replaces the sizes at which a buffer is flushed and a
	// transaction builds a segment of its own.
	FlushRows int
}

// Index is what stays the same through the life of one index, from CREATE INDEX
// or REINDEX on.
type Index struct {
	Config
	owner  uint64 // its storage id
	table  types.OID
	source source
	recipe recipe
	kind   kind

	lastFile atomic.Uint64
	// adoptedDims serves an hnsw index whose key declares no dimension.
	adoptedDims atomic.Int32
}

// recipe is how entries are derived and segments built. It is fixed when the
// index is created and stored with it: ALTER INDEX waits for a REINDEX.
type recipe struct {
	Analyzer        string
	AnalyzerVersion uint32
	Bigrams         bool
	UserWords       []analysis.UserWord
	Vector          vector.Options
}

// kind is all that differs between indexes of text, of vectors and of sparse vectors.
type kind interface {
	// flushRows is the size at which scanning the buffer costs a fair part of a search.
	flushRows() int
	// derive fills in an entry from a row's keys, and reports whether the row
	// belongs in the index.
	derive(keys []*types.Column, row int32, into *entry) bool
	// newBuffer returns a function that appends entries to a new buffer, and puts
	// a read-only view of all so far in a part.
	newBuffer() func(entries []entry, into *part)
	// build fills in a new segment from those of the rows that belong in it.
	build(ctx context.Context, s *segment, table Table, ids []int64) error
	// merge fills in a segment, whose rows are set, from the inputs' live entries.
	merge(ctx context.Context, s *segment, table Table, inputs []*part, ordinals [][]uint32) error
	// load fills in a segment from its stored blobs.
	load(s *segment, sizes []int, fill func(dst []byte) error) error
}

// entry is what an index takes from one row.
type entry struct {
	row    int64
	text   []analysis.Tokens // for each key
	vector []float32
	term   []byte // room to build a gin index's terms
	sparse types.Sparse
}

// NewIndex prepares an index that has no stored state yet.
func NewIndex(config Config, index *catalog.Index, table *catalog.Table, userWords []analysis.UserWord) (*Index, error) {
	var r recipe
	if index.Method == catalog.HNSW {
		var err error
		if r.Vector, err = VectorOptionsOf(index, table); err != nil {
			return nil, err
		}
		return newIndex(config, index, r)
	}
	if index.Method == catalog.GIN {
		return newIndex(config, index, r)
	}
	options, err := TextOptionsOf(index)
	if err != nil {
		return nil, err
	}
	return newIndex(config, index, recipe{Analyzer: options.Analyzer, Bigrams: options.BigramWeight > 0, UserWords: userWords})
}

func newIndex(config Config, index *catalog.Index, r recipe) (*Index, error) {
	ix := &Index{Config: config, owner: uint64(index.Storage), table: index.Table, source: sourceOf(index), recipe: r}
	switch {
	case index.Method == catalog.BM25:
		return ix, ix.becomeText()
	case index.Method == catalog.GIN:
		return ix, ix.becomeGIN(index)
	case index.Keys[0].Expr.Type.OID == types.Sparsevec.OID:
		ix.kind = &sparseKind{ix}
	default:
		ix.kind = &vectorKind{ix}
	}
	return ix, nil
}

// Table returns the indexed table's OID.
func (ix *Index) Table() types.OID { return ix.table }

// Columns lists the table's columns that the index depends on.
func (ix *Index) Columns() []catalog.ColumnNumber { return ix.source.numbers }

func (ix *Index) flushRows() int {
	if ix.FlushRows > 0 {
		return ix.FlushRows
	}
	return ix.kind.flushRows()
}

// rowsPerAnalyzer is the least that is worth deriving on a core of its own.
const rowsPerAnalyzer = 128

// shareOut cuts ids into a run for each core, or into fewer of at least least ids.
func shareOut(ids []int64, least int) [][]int64 {
	shares := make([][]int64, max(1, min(cores.Count(), len(ids)/least)))
	for i := range shares {
		shares[i] = ids[i*len(ids)/len(shares) : (i+1)*len(ids)/len(shares)]
	}
	return shares
}

// eachEntry visits the entries of those of the rows that belong in the index, in
// order. It reuses the entry's memory, unless visit clears the entry.
func (ix *Index) eachEntry(ctx context.Context, table Table, ids []int64, visit func(*entry) error) error {
	var e entry
	tracker := progress.Of(ctx)
	return ix.source.read(ctx, table, ids, func(ids []int64, keys []*types.Column, rows []int32) error {
		scratch := memory.Account{Budget: ix.Budget}
		defer scratch.Clear()
		if _, text := ix.kind.(*textKind); text {
			if err := scratch.Grow(analysisBytes(keys, rows)); err != nil {
				return err
			}
		}
		for _, row := range rows {
			if e.row = ids[row]; ix.kind.derive(keys, row, &e) {
				if err := visit(&e); err != nil {
					return err
				}
			}
		}
		tracker.Add(len(rows))
		return ctx.Err()
	})
}

// entries returns the entries of those of the rows that belong in the index.
func (ix *Index) entries(ctx context.Context, table Table, ids []int64) ([]entry, error) {
	shares := shareOut(ids, rowsPerAnalyzer)
	entries := make([][]entry, len(shares))
	err := cores.InParallel(len(shares), func(i int) error {
		return ix.eachEntry(ctx, table, shares[i], func(e *entry) error {
			entries[i], *e = append(entries[i], *e), entry{}
			return nil
		})
	})
	return slices.Concat(entries...), err
}
