package txn

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

func withColumn(table *catalog.Table, t *types.Type, missing types.Value) *catalog.Table {
	wider := *table
	column := catalog.Column{Number: catalog.ColumnNumber(len(table.Columns) + 1), Name: "added", Type: t, Missing: missing}
	wider.Columns = append(slices.Clip(table.Columns), column)
	return &wider
}

func TestAddedColumnReadsAsMissingAndCanBeUndone(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 3, "") })
	addAndRead := func(tx *Tx, columnType *types.Type, missing types.Value) {
		table := withColumn(f.table, columnType, missing)
		tx.Put(table)
		view := tx.View()
		defer view.Release()
		r := NewReader(table, []catalog.ColumnNumber{4})
		r.Scan(view)
		batch, err := r.Next()
		require.NoError(t, err)
		require.Equal(t, missing, batch.Columns[0].Get(batch.Rows[1]))
	}
	f.commit(func(tx *Tx) {
		start := tx.Savepoint()
		addAndRead(tx, types.Int8, types.Value{Int: 7})
		tx.RollbackTo(start)
		require.Same(t, f.table, tx.Catalog().Object(f.table.OID))
		addAndRead(tx, types.Text, types.Value{Str: "seven"})
	})
}

func TestCatalogPointerOutlivesCommitsOfRows(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	before := f.db.Begin(ReadCommitted).Catalog()
	f.commit(func(tx *Tx) { f.insert(tx, item{}) })
	require.Same(t, before, f.db.Begin(ReadCommitted).Catalog())
}

func TestBuildIndex(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 3000, "") })

	tx := f.db.Begin(ReadCommitted)
	unique := f.newIndex(tx, 2)
	unique.Unique = true
	tx.Put(unique)
	err := tx.BuildIndex(background(), unique)
	requireCode(t, sqlerr.UniqueViolation, err)
	require.Equal(t, "Key (amount)=(1) is duplicated.", sqlerr.From(err).Detail)
	tx.Rollback()

	var partial *catalog.Index
	f.commit(func(tx *Tx) {
		partial = f.newIndex(tx, 1)
		partial.Predicate = expr.TestNull(f.table.Column(2).Output().Ref())
		tx.Put(partial)
		require.NoError(t, tx.BuildIndex(background(), partial))
		require.NoError(t, f.add(tx, 100, 1))
		require.NoError(t, f.add(tx, 5, -5))
	})
	view := f.db.Snapshot()
	defer view.Release()
	require.Equal(t, []int64{5, 200, 300}, f.lookUp(view, partial, Range{High: Bound{Exclusive, types.Value{Int: 400}}}, 10))
}

func TestDroppedStorageIsDeletedButOldViewsKeepIt(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 10, "") })
	old := f.db.Snapshot()
	defer old.Release()
	f.commit(func(tx *Tx) {
		f.insert(tx, item{key: 10})
		for _, oid := range []types.OID{f.byKey.OID, f.byAmount.OID, f.table.OID} {
			tx.Drop(oid)
		}
	})
	require.Len(t, f.scan(old), 9)
	view := f.db.Snapshot()
	defer view.Release()
	owners, err := view.version.snapshot.Owners()
	require.NoError(t, err)
	require.Equal(t, []uint64{0}, owners)
}

func TestTwoObjectsCannotCommitOneName(t *testing.T) {
	db := openDB(t, Options{})
	first, second := db.Begin(ReadCommitted), db.Begin(ReadCommitted)
	for _, tx := range []*Tx{first, second} {
		tx.Put(&catalog.Role{Header: catalog.Header{OID: tx.NewOID(), Name: "reader"}})
	}
	require.NoError(t, first.Commit())
	requireCode(t, sqlerr.UniqueViolation, second.Commit())
}

func TestStatisticsFollowTheTable(t *testing.T) {
	f := newFixture(t, openDB(t, Options{}))
	check := func(view *View, rows float64) {
		defer view.Release()
		keys, err := view.Statistics(f.table, 1)
		require.NoError(t, err)
		require.InEpsilon(t, rows, keys.Distinct, 0.01)
		amounts, err := view.Statistics(f.table, 2)
		require.NoError(t, err)
		require.InDelta(t, 99, amounts.Distinct, 1)
		require.InDelta(t, 0.01, amounts.NullFraction, 0.007)
	}
	f.commit(func(tx *Tx) { f.load(tx, 0, 500, "") })
	check(f.db.Snapshot(), 500)
	f.commit(func(tx *Tx) {
		f.writer(tx).heap.lastID.Add(100_000) // a gap must not bias the sample
		f.load(tx, 500, 20_000, "")
		check(tx.View(), 20_000)
		check(f.db.Snapshot(), 500)
	})
	check(f.db.Snapshot(), 20_000)
}
