package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var killGoal = flag.Int("kills", 3, "how many times TestKillsLoseNothing kills the server")

const (
	ledgerWriters = 4
	slotsEach     = 40
	// The slot bulkSlot is written by COPY, with enough rows to be ingested and to make segments.
	bulkSlot, bulkRows, slotRows = 0, 2100, 10
)

// ledger is a workload that knows what it was promised. Each transaction gives one
// slot its next version, in one table, and replaces the slot's rows in another.
type ledger struct {
	t *testing.T

	mu                      sync.Mutex // guards the rest
	acknowledged, attempted map[int]int
	commits, bulkCommits    int
}

func newLedger(s *server) *ledger {
	_, err := s.client("secret").Exec(s.t.Context(), `CREATE TABLE slots (slot int PRIMARY KEY, version int);
		CREATE TABLE docs (id int PRIMARY KEY, slot int, version int, body text, v vector(3), payload text);
		CREATE INDEX ON docs (slot);
		CREATE INDEX words ON docs USING bm25 (body);
		CREATE INDEX ON docs USING hnsw (v vector_l2_ops)`)
	require.NoError(s.t, err)
	return &ledger{t: s.t, acknowledged: map[int]int{}, attempted: map[int]int{}}
}

// write keeps the server busy with commits, bulk loads, merges and index builds
// until it dies, which wait then waits for.
func (l *ledger) write(s *server, seed uint64) (wait func()) {
	var running sync.WaitGroup
	repeat := func(step func(conn *pgx.Conn, random *rand.Rand) error) {
		seed += 1 << 32
		conn, random := s.client("secret"), rand.New(rand.NewPCG(seed, 0))
		running.Go(func() {
			var err error
			for err == nil {
				err = step(conn, random)
			}
			_, refused := errors.AsType[*pgconn.PgError](err)
			assert.False(l.t, refused, "%v", err)
		})
	}
	for w := range ledgerWriters {
		repeat(func(conn *pgx.Conn, random *rand.Rand) error {
			return l.replace(conn, 1+w*slotsEach+random.IntN(slotsEach))
		})
	}
	repeat(func(conn *pgx.Conn, random *rand.Rand) error {
		step := random.IntN(5)
		if step >= 3 {
			return l.replace(conn, bulkSlot)
		}
		_, err := conn.Exec(l.t.Context(), []string{
			"VACUUM docs", "REINDEX TABLE docs", "DROP INDEX words; CREATE INDEX words ON docs USING bm25 (body)",
		}[step])
		return err
	})
	return running.Wait
}

func (l *ledger) replace(conn *pgx.Conn, slot int) error {
	l.mu.Lock()
	l.attempted[slot]++
	ctx, version := l.t.Context(), l.attempted[slot]
	l.mu.Unlock()
	err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, fmt.Sprintf(`DELETE FROM docs WHERE slot = %d;
			INSERT INTO slots VALUES (%[1]d, %d) ON CONFLICT (slot) DO UPDATE SET version = excluded.version`, slot, version))
		body, vector := "refund "+[]string{"even", "odd"}[version%2], fmt.Sprintf("[%d,%d,%%d]", slot, version)
		if slot == bulkSlot && err == nil {
			var data strings.Builder
			for i := range bulkRows {
				fmt.Fprintf(&data, "%d\t%d\t%d\t%s\t"+vector+"\t%01000d\n", -i, slot, version, body, i, i)
			}
			_, err = conn.PgConn().CopyFrom(ctx, strings.NewReader(data.String()), "COPY docs FROM STDIN")
		}
		for i := 0; slot != bulkSlot && i < slotRows && err == nil; i++ {
			_, err = tx.Exec(ctx, "INSERT INTO docs VALUES ($1, $2, $3, $4, $5)", slot*slotRows+i, slot, version, body, fmt.Sprintf(vector, i))
		}
		return err
	})
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged[slot] = version
		if l.commits++; slot == bulkSlot {
			l.bulkCommits++
		}
	}
	return err
}

func (l *ledger) awaitCommits(more int) {
	count := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.commits
	}
	goal := count() + more
	require.Eventually(l.t, func() bool { return count() >= goal }, 2*time.Minute, 3*time.Millisecond)
}

func (l *ledger) snapshot() map[int]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.acknowledged)
}

// verify requires each slot to be whole and no older than was acknowledged, and
// every index to agree with a scan. What it finds counts as acknowledged.
func (l *ledger) verify(s *server) {
	t, conn := l.t, s.client("secret")
	list := func(sql string) []int {
		rows, _ := conn.Query(t.Context(), sql)
		numbers, err := pgx.CollectRows(rows, pgx.RowTo[int])
		require.NoError(t, err, sql)
		return numbers
	}
	found, versions := map[int]int{}, list("SELECT version FROM slots ORDER BY slot")
	for i, slot := range list("SELECT slot FROM slots ORDER BY slot") {
		found[slot] = versions[i]
	}
	for slot, attempted := range l.attempted {
		require.GreaterOrEqual(t, found[slot], l.acknowledged[slot], "slot %d lost a commit", slot)
		require.LessOrEqual(t, found[slot], attempted)
	}
	l.acknowledged, l.attempted = found, maps.Clone(found)
	require.Empty(t, list(fmt.Sprintf(`SELECT slot FROM slots FULL JOIN (SELECT slot, version, count(*) FROM docs GROUP BY 1, 2) d USING (slot, version)
		WHERE slots.slot IS NULL OR count IS DISTINCT FROM CASE slot WHEN %d THEN %d ELSE %d END`, bulkSlot, bulkRows, slotRows)), "partial commits")
	scanned := list("SELECT id FROM docs ORDER BY id + 0")
	require.Equal(t, scanned, list("SELECT id FROM docs WHERE id > -10000 ORDER BY id"))
	require.Equal(t, scanned, list("SELECT id FROM docs, MATCH(body, 'refund') ORDER BY id"))
	require.Equal(t, scanned, list("SELECT id FROM docs, KNN(v, '[1,0,0]', 10000) ORDER BY id"))
	require.Equal(t, list("SELECT id FROM docs WHERE version % 2 = 1 ORDER BY id"), list("SELECT id FROM docs, MATCH(body, 'odd') ORDER BY id"))
}

// check runs dowse check on a stopped server's folder. Opening it must not have
// rebuilt an index either, which would hide that its segments were lost.
func (s *server) check() {
	output := mustRun(s.t, "check", "--data", s.dir)
	require.Contains(s.t, output, "No damage found")
	require.NotContains(s.t, output, "rebuilt")
}

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "secret")
	l, random := newLedger(s), rand.New(rand.NewPCG(1, 1))
	for round := range *killGoal {
		wait := l.write(s, uint64(round))
		l.awaitCommits(1 + random.IntN(150))
		time.Sleep(time.Duration(random.IntN(50_000)) * time.Microsecond)
		s.kill()
		wait()
		s.check()
		s.start()
		l.verify(s)
	}
	t.Logf("%d kills; %d commits were acknowledged, %d of them bulk loads", *killGoal, l.commits, l.bulkCommits)
}
