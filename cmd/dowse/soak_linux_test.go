package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var (
	soakTime = flag.Duration("soak", 0, "how long TestSoak runs 200 connections, in place of 20 for a second")
	soakRate = flag.Float64("soak-rate", 400, "about how many operations a second they make together")
)

const (
	soakDims     = 32
	soakAccounts = 1000
	// stall is longer than any operation may take, even on a busy machine.
	stall = 30 * time.Second
)

// soakClient makes random reads and writes that keep the tables' sizes as they are.
type soakClient struct {
	*rand.Rand
	conn      *pgx.Conn
	rows      int
	latencies []time.Duration
}

func (c *soakClient) words(n int) string {
	var text strings.Builder
	for range n {
		fmt.Fprintf(&text, "%s w%d ", []string{"환불", "배송", "결제", "refund", "parcel"}[c.IntN(5)], c.IntN(1<<c.IntN(14)))
	}
	return text.String()
}

func (c *soakClient) vector() string {
	elements := make([]string, soakDims)
	for i := range elements {
		elements[i] = strconv.FormatFloat(c.NormFloat64()/float64(1+i), 'f', 3, 32)
	}
	return "[" + strings.Join(elements, ",") + "]"
}

// expect runs a statement that must return or change so many rows.
func (c *soakClient) expect(ctx context.Context, rows int64, sql string, args ...any) error {
	tag, err := c.conn.Exec(ctx, sql, args...)
	if err != nil || tag.RowsAffected() != rows {
		return fmt.Errorf("%s: %d rows, not %d: %w", sql, tag.RowsAffected(), rows, err)
	}
	return nil
}

func (c *soakClient) operate(ctx context.Context) (err error) {
	id, tenant := c.IntN(c.rows), c.IntN(10)
	switch n := c.IntN(1000); {
	case n < 2:
		_ = c.conn.Close(ctx)
		c.conn, err = pgx.ConnectConfig(ctx, c.conn.Config())
		return err
	case n < 200:
		return c.expect(ctx, 1, "SELECT body, v FROM docs WHERE id = $1", id)
	case n < 250: // a text that is seldom the same, to turn the statement cache over
		return c.expect(ctx, 5, fmt.Sprintf("SELECT id FROM docs WHERE id <= %d ORDER BY id DESC LIMIT 5", id+5), pgx.QueryExecModeSimpleProtocol)
	case n < 400:
		return c.expect(ctx, 10, "SELECT id, highlight(body, $1) FROM docs, MATCH(body, $1) LIMIT 10", c.words(2))
	case n < 550:
		return c.expect(ctx, 10, "SELECT id FROM docs, KNN(v, $1, 10) WHERE tenant = $2", c.vector(), tenant)
	case n < 650:
		return c.expect(ctx, 10, "SELECT id FROM docs, RRF(MATCH(body, $1), KNN(v, $2, 50)) WHERE tenant = $3 LIMIT 10", c.words(2), c.vector(), tenant)
	case n < 700:
		return c.expect(ctx, 1, "SELECT FROM accounts HAVING sum(balance) = 0")
	case n < 850:
		return c.expect(ctx, 1, "UPDATE docs SET body = $1, v = $2 WHERE id = $3", c.words(10), c.vector(), id)
	}
	return pgx.BeginFunc(ctx, c.conn, func(pgx.Tx) error {
		// Locks are taken in order, so there is no deadlock to retry.
		from := c.IntN(soakAccounts - 1)
		for i, account := range []int{from, from + 1 + c.IntN(soakAccounts-1-from)} {
			if err := c.expect(ctx, 1, "UPDATE accounts SET balance = balance + $1 WHERE id = $2", (2*i-1)*id, account); err != nil {
				return err
			}
		}
		if err := c.expect(ctx, 1, "DELETE FROM transfers WHERE account = $1", from); err != nil {
			return err
		}
		return c.expect(ctx, 1, "INSERT INTO transfers VALUES ($1, $2)", from, c.words(3))
	})
}

func (c *soakClient) run(ctx context.Context, until time.Time, pause time.Duration) error {
	for time.Now().Before(until) {
		time.Sleep(time.Duration(c.ExpFloat64() * float64(pause)))
		start := time.Now()
		limited, cancel := context.WithTimeout(ctx, stall)
		err := c.operate(limited)
		if cancel(); err != nil {
			return err
		}
		c.latencies = append(c.latencies, time.Since(start))
	}
	return c.conn.Close(ctx)
}

func (c *soakClient) load(t *testing.T) {
	_, err := c.conn.Exec(t.Context(), fmt.Sprintf(`CREATE TABLE docs (id int PRIMARY KEY, tenant int, body text, v vector(%d));
		CREATE TABLE accounts (id int PRIMARY KEY, balance bigint); CREATE TABLE transfers (account int PRIMARY KEY REFERENCES accounts, note text);
		INSERT INTO accounts SELECT generate_series(0, %d), 0; INSERT INTO transfers SELECT id, 'first' FROM accounts;
		CREATE INDEX ON transfers USING bm25 (note); CREATE INDEX ON docs USING bm25 (body); CREATE INDEX ON docs USING hnsw (v vector_l2_ops)`,
		soakDims, soakAccounts-1))
	require.NoError(t, err)
	var data strings.Builder
	for id := range c.rows {
		fmt.Fprintf(&data, "%d\t%d\t%s\t%s\n", id, id%10, c.words(10), c.vector())
	}
	_, err = c.conn.PgConn().CopyFrom(t.Context(), strings.NewReader(data.String()), "COPY docs FROM STDIN")
	require.NoError(t, err)
}

// metrics returns what the server reports, by name.
func metrics(t *testing.T, address string) map[string]float64 {
	values := map[string]float64{}
	for line := range strings.Lines(get(t, address, "/metrics")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[name], _ = strconv.ParseFloat(value, 64)
	}
	return values
}

func TestSoak(t *testing.T) {
	t.Parallel()
	const samples = 40
	clients, rows, duration := make([]*soakClient, 20), 1000, time.Second
	if *soakTime > 0 {
		clients, rows, duration = make([]*soakClient, 200), 50_000, *soakTime
	}
	status := freeAddress(t)
	s := startServer(t, "secret", "--memory", "2GB", "--http", status)
	idle := metrics(t, status)["go_goroutines"]
	for i := range clients {
		clients[i] = &soakClient{Rand: rand.New(rand.NewPCG(uint64(i), 0)), conn: s.client("secret"), rows: rows}
	}
	clients[0].load(t)

	group, ctx := errgroup.WithContext(t.Context())
	start, history := time.Now(), []map[string]float64{metrics(t, status)}
	for _, c := range clients {
		group.Go(func() error {
			return c.run(ctx, start.Add(duration), time.Duration(float64(len(clients))*float64(time.Second) / *soakRate))
		})
	}
	for i := 1; i < samples && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(duration * time.Duration(i) / samples)))
		history = append(history, metrics(t, status))
	}
	require.NoError(t, group.Wait())
	end := metrics(t, status)
	require.Zero(t, end["dowse_errors_total"])
	var latencies []time.Duration
	for _, c := range clients {
		latencies = append(latencies, c.latencies...)
	}
	slices.Sort(latencies)
	n, seconds := len(latencies), time.Since(start).Seconds()
	t.Logf("%d operations, %.0f a second, on %.2f cores; median %v, 99th percentile %v, longest %v", n, float64(n)/seconds,
		(end["process_cpu_seconds_total"]-history[0]["process_cpu_seconds_total"])/seconds, latencies[n/2], latencies[n*99/100], latencies[n-1])

	for _, name := range []string{"go_goroutines", "process_open_fds", "dowse_memory_used_bytes", "go_memstats_next_gc_bytes", "process_resident_memory_bytes"} {
		var medians []float64
		for quarter := range slices.Chunk(history, samples/4) {
			slices.SortFunc(quarter, func(a, b map[string]float64) int { return int(a[name] - b[name]) })
			medians = append(medians, quarter[len(quarter)/2][name])
		}
		t.Logf("%s, the median of each quarter: %.0f", name, medians)
		// Caches fill in the first half, which a short run does not outlast.
		if *soakTime > 0 {
			require.LessOrEqual(t, medians[3], 1.1*max(medians[1], medians[2]), name)
		}
	}
	for deadline := time.Now().Add(stall); end["go_goroutines"] > idle+10 || end["dowse_connections"] > 0; end = metrics(t, status) {
		require.True(t, time.Now().Before(deadline), "%v goroutines remain of %v", end["go_goroutines"], idle)
		time.Sleep(50 * time.Millisecond)
	}
	s.kill()
	s.check()
}
