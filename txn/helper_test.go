package txn

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// item is a row of the test table, whose key is unique and whose amount has an
// index too. An amount of 0 stands for NULL.
type item struct {
	key, amount int64
	note        string
}

var itemColumns = []catalog.ColumnNumber{bound.RowID, 1, 2, 3}

type fixture struct {
	t               require.TestingT
	db              *DB
	table           *catalog.Table
	byKey, byAmount *catalog.Index
}

func openDB(t testing.TB, o Options) *DB {
	db, err := Open(o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// newFixture creates a table of items.
func newFixture(t require.TestingT, db *DB) *fixture {
	tx := db.Begin(ReadCommitted)
	f := &fixture{t: t, db: db, table: &catalog.Table{Header: newHeader(tx), Storage: tx.NewStorage(), Columns: []catalog.Column{
		{Number: 1, Name: "key", Type: types.Int8},
		{Number: 2, Name: "amount", Type: types.Int8},
		{Number: 3, Name: "note", Type: types.Text},
	}}}
	f.byKey, f.byAmount = f.newIndex(tx, 1), f.newIndex(tx, 2)
	f.byKey.Unique, f.byAmount.Keys[0].Descending = true, true
	tx.Put(f.table)
	tx.Put(f.byKey)
	tx.Put(f.byAmount)
	require.NoError(t, tx.Commit())
	return f
}

func newHeader(tx *Tx) catalog.Header {
	oid := tx.NewOID()
	return catalog.Header{OID: oid, Name: "object" + string(types.Oid.Format(nil, nil, types.Value{Int: int64(oid)}))}
}

func (f *fixture) newIndex(tx *Tx, column catalog.ColumnNumber) *catalog.Index {
	return &catalog.Index{
		Header: newHeader(tx), Table: f.table.OID, Storage: tx.NewStorage(), Method: catalog.BTree,
		Keys: []catalog.IndexKey{{Expr: f.table.Column(column).Output().Ref()}},
	}
}

// in returns the fixture as another opening of its data folder has it.
func (f *fixture) in(db *DB) *fixture {
	objects := db.Begin(ReadCommitted).Catalog()
	return &fixture{f.t, db, catalog.Get[*catalog.Table](objects, f.table.OID),
		catalog.Get[*catalog.Index](objects, f.byKey.OID), catalog.Get[*catalog.Index](objects, f.byAmount.OID)}
}

func background() *function.Context { return &function.Context{Ctx: context.Background()} }

func (f *fixture) writer(tx *Tx) *Writer {
	w := NewWriter(f.table)
	require.NoError(f.t, w.Open(background(), tx))
	return w
}

func itemBatch(items ...item) *types.Batch {
	batch := types.NewBatch([]*types.Type{types.Int8, types.Int8, types.Text})
	for _, it := range items {
		batch.Columns[0].Append(types.Value{Int: it.key})
		batch.Columns[1].Append(types.Value{Int: it.amount, Null: it.amount == 0})
		batch.Columns[2].Append(types.Value{Str: it.note})
	}
	batch.Rows = types.FirstRows(len(items))
	return batch
}

func (f *fixture) insert(tx *Tx, items ...item) int64 {
	first, err := f.writer(tx).Insert(itemBatch(items...))
	require.NoError(f.t, err)
	return first
}

// load inserts the keys [low, high), with the key modulo 100 as the amount.
func (f *fixture) load(tx *Tx, low, high int64, note string) {
	for low < high {
		var items []item
		for ; low < high && len(items) < types.BatchSize; low++ {
			items = append(items, item{low, low % 100, note})
		}
		f.insert(tx, items...)
	}
}

// commit runs a transaction.
func (f *fixture) commit(work func(tx *Tx)) {
	tx := f.db.Begin(ReadCommitted)
	defer tx.Rollback()
	work(tx)
	require.NoError(f.t, tx.Commit())
}

func addItems(items map[int64]item, batch *types.Batch) {
	for _, slot := range batch.Rows {
		c := batch.Columns
		items[c[0].Ints[slot]] = item{c[1].Get(slot).Int, c[2].Get(slot).Int, c[3].Get(slot).Str}
	}
}

// scan returns the table's rows by id.
func (f *fixture) scan(view *View) map[int64]item {
	items, r := map[int64]item{}, NewReader(f.table, itemColumns)
	for r.Scan(view); ; {
		batch, err := r.Next()
		require.NoError(f.t, err)
		if batch == nil {
			return items
		}
		addItems(items, batch)
	}
}

func (f *fixture) committed() map[int64]item {
	view := f.db.Snapshot()
	defer view.Release()
	return f.scan(view)
}

func (f *fixture) fetch(view *View, ids ...int64) map[int64]item {
	batch, err := NewReader(f.table, itemColumns).Fetch(view, ids)
	require.NoError(f.t, err)
	items := map[int64]item{}
	addItems(items, batch)
	return items
}

func (f *fixture) lookUp(view *View, index *catalog.Index, r Range, step int) (ids []int64) {
	var s IndexScan
	for s.Open(view, index, r); ; {
		more, err := s.Next(step)
		require.NoError(f.t, err)
		if len(more) == 0 {
			return ids
		}
		ids = append(ids, more...)
	}
}

func equalTo(n int64) Range { return Range{Equal: []types.Value{{Int: n}}} }

func requireCode(t require.TestingT, code sqlerr.Code, err error) {
	require.Error(t, err)
	require.Equal(t, code, sqlerr.From(err).Code, "%v", err)
}
