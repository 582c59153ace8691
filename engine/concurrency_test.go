package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"dowse/engine"
	"dowse/sql/sqlerr"
)

const racers, rounds = 8, 150

// racer is one of several connections that work at once.
type racer struct {
	*rand.Rand
	t    *testing.T
	conn *engine.Conn
	id   int
}

// exec returns the rows that a statement changed, or -1 after one of the
// tolerated errors, which also ends the transaction.
func (r racer) exec(sql string, tolerated ...sqlerr.Code) (int64, error) {
	n, err := r.conn.Exec(r.t.Context(), sql)
	if err != nil && slices.Contains(tolerated, sqlerr.From(err).Code) {
		_, err = r.conn.Exec(r.t.Context(), "ROLLBACK")
		return -1, err
	}
	return n, err
}

func (r racer) number(sql string) (n int64, err error) {
	for row, failure := range r.conn.Query(r.t.Context(), sql) {
		if err = failure; err == nil {
			err = row.Scan(&n)
		}
	}
	return n, err
}

func (r racer) expect(want int64, sql string) error {
	got, err := r.number(sql)
	if err == nil && got != want {
		return fmt.Errorf("%s gave %d, want %d", sql, got, want)
	}
	return err
}

// race runs a round many times on each of several connections, and returns
// another for checking the outcome.
func race(t *testing.T, setup string, round func(racer) error) racer {
	db, err := engine.Open(engine.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	connect := func(id int) racer {
		conn, err := db.Connect()
		require.NoError(t, err)
		t.Cleanup(conn.Close)
		return racer{rand.New(rand.NewPCG(1, uint64(id))), t, conn, id}
	}
	checker := connect(racers)
	_, err = checker.exec(setup)
	require.NoError(t, err)
	var group errgroup.Group
	for id := range racers {
		r := connect(id)
		group.Go(func() (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				err = round(r)
			}
			_, rollback := r.exec("ROLLBACK") // so that a failure does not leave the others waiting
			return errors.Join(err, rollback)
		})
	}
	require.NoError(t, group.Wait())
	return checker
}

func TestRacingTransfersKeepTheirTotal(t *testing.T) {
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ"} {
		t.Run(level, func(t *testing.T) {
			var committed atomic.Int64
			checker := race(t, `CREATE TABLE account (id int PRIMARY KEY, balance int CHECK (balance >= 0), moves int);
				INSERT INTO account SELECT n, 100, 0 FROM generate_series(0, 9) n`, func(r racer) error {
				n, err := r.exec(fmt.Sprintf(`BEGIN ISOLATION LEVEL %s;
					UPDATE account SET balance = balance - %d, moves = moves + 1 WHERE id = %d;
					UPDATE account SET balance = balance + %[2]d WHERE id = %[4]d; COMMIT`, level, r.IntN(40), r.IntN(10), r.IntN(10)),
					sqlerr.DeadlockDetected, sqlerr.SerializationFailure, sqlerr.CheckViolation)
				if n >= 0 {
					committed.Add(1)
				}
				return errors.Join(err, r.expect(1000, "SELECT sum(balance) FROM account"))
			})
			require.Greater(t, committed.Load(), int64(rounds))
			require.NoError(t, checker.expect(committed.Load(), "SELECT sum(moves) FROM account"))
		})
	}
}

// Each upsert returns its counter's new value, and each delete the last, so the
// history is linearizable only if none is lost.
func TestRacingUpsertsAreLinearizable(t *testing.T) {
	type call struct {
		key    int
		delete bool
	}
	var mu sync.Mutex
	var history []porcupine.Operation
	start := time.Now()
	race(t, "CREATE TABLE counter (key int PRIMARY KEY, n int)", func(r racer) error {
		c := call{r.IntN(4), r.IntN(10) == 0}
		sql := "INSERT INTO counter VALUES (%d, 1) ON CONFLICT (key) DO UPDATE SET n = counter.n + 1 RETURNING n"
		if c.delete {
			sql = "DELETE FROM counter WHERE key = %d RETURNING n"
		}
		called := time.Since(start)
		n, err := r.number(fmt.Sprintf(sql, c.key))
		returned := time.Since(start)
		mu.Lock()
		defer mu.Unlock()
		history = append(history, porcupine.Operation{ClientId: r.id, Input: c, Call: int64(called), Output: n, Return: int64(returned)})
		return err
	})
	counters := porcupine.Model{
		Init: func() any { return [4]int64{} },
		Step: func(state, input, output any) (bool, any) {
			values, c := state.([4]int64), input.(call)
			want := values[c.key] + 1
			if values[c.key] = want; c.delete {
				want, values[c.key] = want-1, 0
			}
			return output == want, values
		},
	}
	require.True(t, porcupine.CheckOperations(counters, history))
}

func TestUniqueKeysHoldUnderRaces(t *testing.T) {
	var rows atomic.Int64
	checker := race(t, "CREATE TABLE seat (id serial PRIMARY KEY, number int UNIQUE)", func(r racer) error {
		sql, change := "INSERT INTO seat (number) VALUES (%d), (%d)", int64(1)
		switch r.IntN(3) {
		case 0:
			sql, change = "UPDATE seat SET number = %d WHERE number = %d", 0
		case 1:
			sql, change = "DELETE FROM seat WHERE number IN (%d, %d)", -1
		}
		n, err := r.exec(fmt.Sprintf(sql, r.IntN(12), r.IntN(12)), sqlerr.UniqueViolation, sqlerr.DeadlockDetected)
		rows.Add(max(n, 0) * change)
		return errors.Join(err, r.expect(0, "SELECT count(*) - count(DISTINCT number) FROM seat"))
	})
	require.NoError(t, checker.expect(rows.Load(), "SELECT count(*) FROM seat"))
}

func TestForeignKeysHoldUnderRaces(t *testing.T) {
	for _, action := range []string{"NO ACTION", "CASCADE", "SET NULL"} {
		t.Run(action, func(t *testing.T) {
			var children atomic.Int64
			race(t, fmt.Sprintf(`CREATE TABLE parent (id int PRIMARY KEY);
				CREATE TABLE child (parent int REFERENCES parent ON DELETE %s ON UPDATE %[1]s)`, action), func(r racer) error {
				statements := []string{
					"INSERT INTO child VALUES (%d)", "INSERT INTO parent VALUES (%d) ON CONFLICT DO NOTHING", "DELETE FROM parent WHERE id = %d",
					"UPDATE parent SET id = (id + 1) %% 6 WHERE id = %d", "DELETE FROM child WHERE parent = %d",
				}
				choice, level := r.IntN(len(statements)), []string{"READ COMMITTED", "REPEATABLE READ"}[r.IntN(2)]
				n, err := r.exec(fmt.Sprintf("BEGIN ISOLATION LEVEL "+level+"; "+statements[choice]+"; COMMIT", r.IntN(6)),
					sqlerr.ForeignKeyViolation, sqlerr.UniqueViolation, sqlerr.DeadlockDetected, sqlerr.SerializationFailure)
				if choice == 0 && n >= 0 {
					children.Add(1)
				}
				return errors.Join(err, r.expect(0, "SELECT count(*) FROM child WHERE NOT EXISTS (SELECT FROM parent WHERE id = parent) AND parent IS NOT NULL"))
			})
			require.Positive(t, children.Load())
		})
	}
}

func TestSkipLockedHandsEachJobToOneWorker(t *testing.T) {
	checker := race(t, fmt.Sprintf(`CREATE TABLE job (id int PRIMARY KEY); CREATE TABLE done (id int);
		INSERT INTO job SELECT generate_series(1, %d)`, racers*rounds), func(r racer) error {
		_, err := r.exec(`WITH taken AS (DELETE FROM job WHERE id = (SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id)
			INSERT INTO done SELECT id FROM taken`)
		return err
	})
	require.NoError(t, checker.expect(racers*rounds, "SELECT count(DISTINCT id) FROM done"))
	require.NoError(t, checker.expect(0, "SELECT count(*) FROM job"))
}
