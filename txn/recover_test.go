package txn

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// A failure at any access to the spill folder fails one transaction, cleanly.
func TestSpillErrorsLeaveNothing(t *testing.T) {
	var countdown atomic.Int64
	memFS := vfs.NewMem()
	disk := errorfs.Wrap(memFS, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.Contains(op.Path, "spill/") && op.Kind != errorfs.OpRemove && countdown.Add(-1) == 0 {
			return errorfs.ErrInjected
		}
		return nil
	}))
	db := openDB(t, Options{Dir: "data", FS: disk, Budget: memory.NewBudget(1 << 20)})
	items := make([]item, 1200)
	for i := range items {
		items[i] = item{key: int64(i * 7 % len(items)), note: strings.Repeat("note", 30)}
	}
	for step := int64(1); countdown.Load() <= 0; step += 3 {
		f, tx := newFixture(t, db), db.Begin(ReadCommitted)
		countdown.Store(step)
		_, err := f.writer(tx).Insert(itemBatch(items[:600]...))
		if err == nil {
			_, err = f.writer(tx).Insert(itemBatch(items[600:]...))
		}
		if err == nil {
			err = tx.Commit()
		}
		tx.Rollback()
		unused := countdown.Swap(0)
		if err == nil {
			require.Len(t, f.committed(), len(items))
		} else {
			requireCode(t, sqlerr.IOError, err)
			require.Empty(t, f.committed())
		}
		left, err := memFS.List("data/spill")
		require.NoError(t, err)
		require.Empty(t, left)
		countdown.Store(unused)
	}
	countdown.Store(0)
	require.Empty(t, db.Check(t.Context()))
}

func TestLargeTransactionStaysInsideTheBudget(t *testing.T) {
	budget := memory.NewBudget(8 << 20)
	db, err := Open(Options{Dir: t.TempDir(), Budget: budget})
	require.NoError(t, err)
	f, note := newFixture(t, db), strings.Repeat("n", 500)
	f.commit(func(tx *Tx) {
		f.load(tx, 0, 30_000, note)
		require.Less(t, tx.writes.draft.Bytes(), budget.Limit()/8)
		_, err := f.writer(tx).Insert(itemBatch(item{key: 17}))
		requireCode(t, sqlerr.UniqueViolation, err)
		require.NoError(t, f.add(tx, 18, 1000))
	})
	rows := f.committed()
	require.Len(t, rows, 30_000)
	require.Equal(t, item{17, 1017, note}, rows[18])
	require.NoError(t, db.Close())
	require.Zero(t, budget.Used())
}

func TestVacuumFreesDeletedRows(t *testing.T) {
	disk, noise := vfs.NewMem(), make([]byte, 1000)
	f, random := newFixture(t, openDB(t, Options{Dir: "data", FS: disk})), rand.NewChaCha8([32]byte{})
	tableBytes := func() (size int64) {
		names, _ := disk.List("data")
		for _, name := range names {
			if info, err := disk.Stat("data/" + name); err == nil && strings.HasSuffix(name, ".sst") {
				size += info.Size()
			}
		}
		return size
	}
	var ids []int64
	f.commit(func(tx *Tx) {
		for key := range int64(types.BatchSize) {
			_, _ = random.Read(noise)
			ids = append(ids, f.insert(tx, item{key, 1, string(noise)}))
		}
	})
	require.NoError(t, f.db.store.Compact(t.Context(), uint64(f.table.Storage)))
	require.Greater(t, tableBytes(), int64(2e6))
	f.commit(func(tx *Tx) { require.NoError(t, f.writer(tx).Delete(ids[1:])) })
	f.commit(func(tx *Tx) { require.NoError(t, tx.Vacuum(t.Context(), f.table)) })
	require.Eventually(t, func() bool { return tableBytes() < 1e5 }, 10*time.Second, time.Millisecond)
	require.Len(t, f.committed(), 1)
}

func TestNearlyFullDiskRefusesAllButDeletes(t *testing.T) {
	disk := vfs.NewMem()
	setFree := func(bytes uint64) { disk.TestingSetDiskUsage(vfs.DiskUsage{TotalBytes: 64 << 20, AvailBytes: bytes}) }
	setFree(60 << 20)
	f := newFixture(t, openDB(t, Options{Dir: "data", FS: disk}))
	f.commit(func(tx *Tx) { f.load(tx, 1, 3, "") })

	setFree(4 << 20)
	tx := f.db.Begin(ReadCommitted)
	f.insert(tx, item{key: 3})
	requireCode(t, sqlerr.DiskFull, tx.Commit())
	f.commit(func(tx *Tx) { require.NoError(t, f.writer(tx).Delete([]int64{1})) })
	require.Len(t, f.committed(), 1)

	setFree(30 << 20)
	f.commit(func(tx *Tx) { f.insert(tx, item{key: 3}) })
}

func TestRestartKeepsSequencesAndDropsTemporarySchemas(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db, err := Open(Options{Dir: "data", FS: disk})
	require.NoError(t, err)
	tx := db.Begin(ReadCommitted)
	sequence := &catalog.Sequence{Header: newHeader(tx), Storage: tx.NewStorage(), Type: types.Int8, Start: 1, Increment: 1, Min: 1, Max: math.MaxInt64}
	schema := &catalog.Schema{Header: newHeader(tx), Temporary: true}
	table := &catalog.Table{Header: newHeader(tx), Storage: tx.NewStorage()}
	table.Parent = schema.OID
	for _, object := range []catalog.Object{sequence, schema, table} {
		tx.Put(object)
	}
	require.NoError(t, tx.Commit())
	next := func(db *DB) int64 {
		value, err := db.NextValue(sequence)
		require.NoError(t, err)
		return value
	}
	for want := range int64(100) {
		require.Equal(t, want+1, next(db))
	}
	crashed := disk.CrashClone(vfs.CrashCloneCfg{})
	require.NoError(t, db.Close())

	require.Greater(t, next(openDB(t, Options{Dir: "data", FS: crashed})), int64(100))
	db = openDB(t, Options{Dir: "data", FS: disk})
	require.EqualValues(t, 101, next(db))
	tx = db.Begin(ReadCommitted)
	require.Nil(t, tx.Catalog().Object(schema.OID))
	require.Nil(t, tx.Catalog().Object(table.OID))
	require.Greater(t, tx.NewOID(), table.OID)
}

func TestSequenceStopsOrCyclesAtItsLimit(t *testing.T) {
	db := openDB(t, Options{})
	down := &catalog.Sequence{Storage: 1, Start: math.MinInt64 + 3, Increment: -2, Min: math.MinInt64, Max: 5}
	for _, want := range []int64{math.MinInt64 + 3, math.MinInt64 + 1} {
		value, err := db.NextValue(down)
		require.NoError(t, err)
		require.Equal(t, want, value)
	}
	_, err := db.NextValue(down)
	requireCode(t, sqlerr.SequenceGeneratorLimitExceeded, err)
	down.Cycle = true
	value, err := db.NextValue(down)
	require.NoError(t, err)
	require.EqualValues(t, 5, value)
}
