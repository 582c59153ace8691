package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

var (
	faultGoal = flag.Int("faults", 60, "how many crashes and I/O errors TestFaultsLoseNothing injects")
	faultSeed = flag.Uint64("fault-seed", 1, "the seed of its first workload")
)

// faultyDisk clones itself, less some unsynced data, before random writes, and
// on request fails random accesses to tables. An error in writing the log, the
// manifest or a blob file ends the process, which is a crash at that point.
type faultyDisk struct {
	vfs.FS
	steps   atomic.Int64 // acknowledged so far; at 0 there are no crashes
	failing atomic.Bool

	mu       sync.Mutex // guards the rest
	random   *rand.Rand
	crashes  []crash
	failures int
}

// crash is a disk that must hold the state after one of the steps [least, most].
type crash struct {
	disk        *vfs.MemFS
	least, most int64
}

func newFaultyDisk(disk *vfs.MemFS, seed uint64, crashOneIn int) *faultyDisk {
	d := &faultyDisk{random: rand.New(rand.NewPCG(seed, 0))}
	d.FS = errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		writes := op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileWriteAt
		if least := d.steps.Load(); writes && least > 0 && d.random.IntN(crashOneIn) == 0 {
			clone := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * d.random.IntN(3), RNG: d.random})
			d.crashes = append(d.crashes, crash{clone, least, d.steps.Load() + 1})
		}
		isTable := filepath.Ext(op.Path) == ".sst" || filepath.Ext(op.Path) == ".blob" && op.Kind.ReadOrWrite() == errorfs.OpIsRead
		if isTable && op.Kind != errorfs.OpRemove && d.failing.Load() && d.random.IntN(25) == 0 {
			d.failures++
			return errorfs.ErrInjected
		}
		return nil
	}))
	return d
}

func (d *faultyDisk) failureCount() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failures
}

const crashSchema = `
	CREATE TABLE progress (step int); INSERT INTO progress VALUES (0);
	CREATE TABLE docs (id serial PRIMARY KEY, tenant int, body text, v vector(4), payload text);
	CREATE INDEX ON docs (tenant);
	CREATE INDEX words ON docs USING bm25 (body);
	CREATE INDEX near ON docs USING hnsw (v vector_l2_ops)`

// crashStep returns a commit, a bulk load, an index build, or a flush and merge.
func crashStep(w workload, step int) string {
	insert := func(rows int, payload string) string {
		values := make([]string, rows)
		for i := range values {
			values[i] = fmt.Sprintf("(%d, 'all %s', %s, %s)", w.IntN(8), w.words(5), w.vector(), payload)
		}
		return "INSERT INTO docs (tenant, body, v, payload) VALUES " + strings.Join(values, ", ")
	}
	var sql string
	switch n := w.IntN(20); {
	case n < 2:
		return "VACUUM docs"
	case n < 9:
		sql = insert(1+w.IntN(10), "'small'")
	case n < 12:
		sql = fmt.Sprintf("UPDATE docs SET body = 'all %s', v = %s, tenant = %d WHERE tenant = %d", w.words(5), w.vector(), w.IntN(8), w.IntN(8))
	case n < 15:
		sql = fmt.Sprintf("DELETE FROM docs WHERE tenant = %d", w.IntN(8))
	case n < 17: // large enough to commit by ingestion
		sql = "UPDATE docs SET payload = NULL; " + insert(40, "repeat('large', 11000)")
	case n < 18:
		sql = "REINDEX TABLE docs"
	case n < 19:
		sql = "DROP INDEX words; CREATE INDEX words ON docs USING bm25 (body); " + insert(3, "NULL")
	default:
		sql = "TRUNCATE docs; " + insert(20, "NULL")
	}
	return fmt.Sprintf("UPDATE progress SET step = %d; %s", step, sql)
}

// stateQuery sums up the rows, as a scan, MATCH and KNN each find them.
const stateQuery = `SELECT step::text FROM progress
	UNION ALL SELECT coalesce(md5(string_agg(concat_ws(' ', id, tenant, body, v, length(payload)), ',' ORDER BY id)), '') FROM docs
	UNION ALL SELECT concat(count(*), ' ', sum(id)) FROM docs, MATCH(body, 'all')
	UNION ALL SELECT concat(count(*), ' ', sum(id)) FROM docs, KNN(v, '[1,1,1,1]', 5000)`

func (s *searchDB) state() string { return strings.Join(s.lines(stateQuery), "; ") }

// stateAfterFaults allows for faults that are still on their way: Pebble gives the
// error of opening a file in the background to every reader that waits for that file.
// An error that lasts fails the test.
func (s *searchDB) stateAfterFaults(injected int) string {
	for range injected {
		lines, err := s.tryLines(stateQuery)
		if !sqlerr.Is(err, sqlerr.IOError) {
			require.NoError(s, err)
			return strings.Join(lines, "; ")
		}
	}
	return s.state()
}

func openOn(t *testing.T, disk vfs.FS) *searchDB {
	return openWith(t, engine.Options{Dir: "data", FS: disk, Memory: 64 << 20, FlushRows: 16})
}

// runWorkload returns the state after each step.
func runWorkload(t *testing.T, disk *faultyDisk, seed uint64) []string {
	s, w := openOn(t, disk.FS), workload{rand.New(rand.NewPCG(seed, 1))}
	defer s.close()
	s.exec(crashSchema)
	states := []string{"", s.state()}
	for step := 1; step <= 25; step++ {
		disk.steps.Store(int64(step))
		disk.failing.Store(seed%2 == 0)
		sql := crashStep(w, step)
		_, err := s.conn.Exec(t.Context(), sql)
		disk.failing.Store(false)
		if states = append(states, s.stateAfterFaults(disk.failureCount())); err != nil {
			require.True(t, sqlerr.Is(err, sqlerr.IOError), "seed %d: %s: %v", seed, sql, err)
			require.Equal(t, states[step], states[step+1], "seed %d: a failed step must change nothing", seed)
		}
	}
	return states
}

// recoverFrom opens a crashed disk and says what is wrong with it. It also
// returns the crashes that came during the recovery.
func recoverFrom(t *testing.T, c crash, states []string, seed uint64, crashAgain bool) ([]crash, error) {
	disk := newFaultyDisk(c.disk, seed, 100)
	if crashAgain {
		disk.steps.Store(c.least)
	}
	s := openOn(t, disk.FS)
	disk.steps.Store(0)
	problems := s.db.Check(t.Context())
	if _, err := s.conn.Exec(t.Context(), "SELECT FROM docs LIMIT 0"); err != nil {
		problems = append(problems, err)
	} else if state, allowed := s.state(), states[c.least:c.most+1]; !slices.Contains(allowed, state) {
		problems = append(problems, fmt.Errorf("found %q, not one of %q", state, allowed))
	} else {
		s.exec("INSERT INTO docs (body, v) VALUES ('more', '[0,0,0,1]')")
	}
	s.close()
	for i := range disk.crashes {
		disk.crashes[i].most = c.most
	}
	return disk.crashes, errors.Join(problems...)
}

// rebuildCounter swallows the log, but counts indexes that recovery could not
// load. Rebuilding them would hide that their segments were lost.
type rebuildCounter struct {
	slog.Handler
	count *atomic.Int64
}

func (rebuildCounter) Enabled(context.Context, slog.Level) bool { return true }

func (r rebuildCounter) Handle(_ context.Context, record slog.Record) error {
	if strings.Contains(record.Message, "rebuilt") {
		r.count.Add(1)
	}
	return nil
}

func countRebuilds(t *testing.T) *atomic.Int64 {
	previous, counter := slog.Default(), rebuildCounter{slog.DiscardHandler, new(atomic.Int64)}
	slog.SetDefault(slog.New(counter))
	t.Cleanup(func() { slog.SetDefault(previous) })
	return counter.count
}

func TestFaultsLoseNothing(t *testing.T) {
	rebuilds := countRebuilds(t)
	crashes, failures := 0, 0
	for seed := *faultSeed; crashes+failures < *faultGoal || failures == 0; seed++ {
		disk := newFaultyDisk(vfs.NewCrashableMem(), seed, 12)
		states := runWorkload(t, disk, seed)
		for i, pending := 0, disk.crashes; i < len(pending); i++ {
			again, err := recoverFrom(t, pending[i], states, seed<<16+uint64(i), i < len(disk.crashes))
			require.NoError(t, err, "seed %d", seed)
			require.Zero(t, rebuilds.Load(), "seed %d", seed)
			pending, crashes = append(pending, again...), crashes+1
		}
		failures += disk.failureCount()
	}
	t.Logf("%d crashes and %d I/O errors", crashes, failures)
}

// unsyncedLogs is a disk on which syncing the log does nothing.
type unsyncedLogs struct{ vfs.FS }

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error     { return nil }
func (unsyncedFile) SyncData() error { return nil }

func (fs unsyncedLogs) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err == nil && filepath.Ext(name) == ".log" {
		file = unsyncedFile{file}
	}
	return file, err
}

func TestFaultTestFailsWithoutTheSync(t *testing.T) {
	disk := newFaultyDisk(vfs.NewCrashableMem(), 1, 2)
	disk.FS = unsyncedLogs{disk.FS}
	s := openOn(t, disk.FS)
	s.exec(crashSchema)
	states := []string{"", s.state()}
	for step := range int64(10) {
		disk.steps.Store(step + 1)
		s.exec("UPDATE progress SET step = step + 1")
		states = append(states, s.state())
	}
	disk.steps.Store(0)
	s.close()
	require.True(t, slices.ContainsFunc(disk.crashes, func(c crash) bool {
		_, err := recoverFrom(t, c, states, 1, false)
		return err != nil
	}))
}
