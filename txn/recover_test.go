package txn

import (
	"math"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"dowse/memory"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// The disk is cloned, less some unsynced data, before random operations on it.
// Each clone must hold every acknowledged commit, and no part of another.
func TestCrashesLoseNothing(t *testing.T) {
	type crash struct {
		disk         vfs.FS
		acknowledged int64
	}
	disk, crashes := vfs.NewCrashableMem(), make(chan crash, 40)
	var acknowledged, operations atomic.Int64
	fs := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		rows := acknowledged.Load()
		if rows == 0 || op.Kind.ReadOrWrite() == errorfs.OpIsRead {
			return nil
		}
		if random := rand.New(rand.NewPCG(1, uint64(operations.Add(1)))); random.IntN(12) == 0 {
			select {
			case crashes <- crash{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 30 * random.IntN(3), RNG: random}), rows}:
			default:
			}
		}
		return nil
	}))
	f := newFixture(t, openDB(t, Options{Dir: "data", FS: fs, Budget: memory.NewBudget(4 << 20)}))
	whole := map[int64]bool{}
	for i, rows := 0, int64(0); i < 30; i++ {
		size := int64(10)
		if i%10 == 4 {
			size = 2500 // spills, and commits by ingestion
		}
		f.commit(func(tx *Tx) { f.load(tx, rows, rows+size, "note") })
		rows += size
		whole[rows] = true
		acknowledged.Store(rows)
	}
	acknowledged.Store(0)
	require.Greater(t, len(crashes), 10)
	for len(crashes) > 0 {
		c := <-crashes
		db, err := Open(Options{Dir: "data", FS: c.disk})
		require.NoError(t, err)
		after, view := f.in(db), db.Snapshot()
		rows := int64(len(after.scan(view)))
		require.GreaterOrEqual(t, rows, c.acknowledged)
		require.True(t, whole[rows], "%d rows", rows)
		require.Empty(t, db.Check(t.Context()))
		view.Release()
		after.commit(func(tx *Tx) { require.Greater(t, after.insert(tx, item{key: -1}), rows) })
		require.NoError(t, db.Close())
	}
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
