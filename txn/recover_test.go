package txn

import (
	"context"
	"flag"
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

// crashyDisk is cloned, less some unsynced data, before random writes to it.
type crashyDisk struct {
	vfs.FS
	rows    atomic.Int64 // acknowledged so far; at 0 there are no crashes
	crashes chan crash
}

type crash struct {
	disk *vfs.MemFS
	rows int64
}

func newCrashyDisk(disk *vfs.MemFS, seed uint64, limit int) *crashyDisk {
	d := &crashyDisk{crashes: make(chan crash, limit)}
	var operations atomic.Uint64
	d.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		rows := d.rows.Load()
		if rows == 0 || op.Kind.ReadOrWrite() == errorfs.OpIsRead || op.Kind == errorfs.OpFileWriteAt {
			return nil
		}
		if random := rand.New(rand.NewPCG(seed, operations.Add(1))); random.IntN(12) == 0 {
			select {
			case d.crashes <- crash{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 30 * random.IntN(3), RNG: random}), rows}:
			default:
			}
		}
		return nil
	}))
	return d
}

var crashRounds = flag.Int("crash-rounds", 1, "how many workloads, of about 50 crashes each, the crash test runs")

// Each crash must leave every acknowledged commit, and no part of another. So
// must a second crash, during the recovery from the first.
func TestCrashesLoseNothing(t *testing.T) {
	total := 0
	for seed := range uint64(*crashRounds) {
		disk := newCrashyDisk(vfs.NewCrashableMem(), seed, 40)
		db, err := Open(Options{Dir: "data", FS: disk, Budget: memory.NewBudget(2 << 20)})
		require.NoError(t, err)
		f, whole := newFixture(t, db), map[int64]bool{}
		for i, rows := 0, int64(0); i < 30; i++ {
			size := int64(10)
			if i%10 == 4 {
				size = 1200 // spills, and commits by ingestion
			}
			f.commit(func(tx *Tx) { f.load(tx, rows, rows+size, strings.Repeat("note", 10)) })
			rows += size
			whole[rows] = true
			disk.rows.Store(rows)
		}
		require.NoError(t, db.Close())
		require.Greater(t, len(disk.crashes), 5)
		for ; len(disk.crashes) > 0; total++ {
			again := f.checkRecovery(<-disk.crashes, whole, seed+uint64(total))
			for ; len(again) > 0; total++ {
				f.checkRecovery(<-again, whole, 0)
			}
		}
	}
	t.Logf("%d crashes", total)
}

func (f *fixture) checkRecovery(c crash, whole map[int64]bool, seed uint64) chan crash {
	disk := newCrashyDisk(c.disk, seed, 1)
	disk.rows.Store(c.rows)
	db, err := Open(Options{Dir: "data", FS: disk, Budget: memory.NewBudget(16 << 20)})
	require.NoError(f.t, err)
	disk.rows.Store(0)
	require.Empty(f.t, db.Check(context.Background()))
	after := f.in(db)
	require.NotNil(f.t, after.table)
	rows := int64(len(after.committed()))
	require.GreaterOrEqual(f.t, rows, c.rows)
	require.True(f.t, whole[rows], "%d rows", rows)
	after.commit(func(tx *Tx) { require.Greater(f.t, after.insert(tx, item{key: -1}), rows) })
	require.NoError(f.t, db.Close())
	return disk.crashes
}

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
