package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const sqlClients = 8

// sqlSide is one server with its clients, which keep their prepared statements.
type sqlSide struct {
	*server
	clients []*pgx.Conn
	randoms []*rand.Rand // one for each client, seeded alike on both sides
}

// operation is one client's unit of work.
type operation func(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error

// sqlSuite compares everyday SQL with Postgres through the wire, by the wall
// clock. Both sync every commit to the same disk, and get the same statements.
func sqlSuite(h *harness) error {
	return h.withServers(func(dowse, postgres *server) (err error) {
		sides := []*sqlSide{{server: dowse}, {server: postgres}}
		for _, side := range sides {
			defer func() { err = errors.Join(err, side.disconnect()) }()
			if err := side.connectClients(); err != nil {
				return err
			}
		}
		if err := h.compareCopy(sides); err != nil {
			return err
		}
		for _, part := range []struct {
			name    string
			compare func([]*sqlSide) error
		}{{"lookups", h.compareLookups}, {"groups", h.compareGroups}, {"commits", h.compareCommits}} {
			if !h.wants(part.name) {
				continue
			}
			if err := part.compare(sides); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *sqlSide) connectClients() error {
	for client := range uint64(sqlClients) {
		conn, err := s.connect()
		if err != nil {
			return err
		}
		s.clients, s.randoms = append(s.clients, conn), append(s.randoms, rand.New(rand.NewPCG(1, client)))
	}
	return nil
}

func (s *sqlSide) disconnect() (err error) {
	for _, conn := range s.clients {
		err = errors.Join(err, conn.Close(context.Background()))
	}
	return err
}

// timer returns a function that times count operations, shared among clients.
func (s *sqlSide) timer(clients, count int, op operation) timer {
	return func() (time.Duration, error) {
		group, ctx := errgroup.Group{}, context.Background()
		start := time.Now()
		for client := range clients {
			group.Go(func() (err error) {
				for n := 0; n < count/clients && err == nil; n++ {
					err = op(ctx, s.clients[client], s.randoms[client])
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return 0, fmt.Errorf("%s: %w", s.name, err)
		}
		return time.Since(start), nil
	}
}

// compareRate reports how many times Postgres's operations per second dowse does.
func (h *harness) compareRate(sides []*sqlSide, what string, goal float64, clients, count int, op operation) error {
	times, err := h.warmThenInterleave(sides[0].timer(clients, count, op), sides[1].timer(clients, count, op))
	if err != nil {
		return err
	}
	fmt.Printf("  dowse %.1f a second, Postgres %.1f\n", float64(count)/times[0].Seconds(), float64(count)/times[1].Seconds())
	h.atLeast(what, times[1].Seconds()/times[0].Seconds(), goal, "x")
	return nil
}

// compareCopy leaves both sides with the tables that the other parts use.
func (h *harness) compareCopy(sides []*sqlSide) error {
	fmt.Printf("\norders: %d rows with a primary key\n", orderCount)
	rows := orderRows(orderCount)
	load := func(s *sqlSide) timer {
		return func() (time.Duration, error) { return s.loadOrders(s.clients[0], "orders", rows) }
	}
	loader := h
	if !h.wants("copy") {
		loader = h.capped(1)
	}
	times, err := loader.interleave(load(sides[0]), load(sides[1]))
	if err != nil {
		return err
	}
	if h.wants("copy") {
		fmt.Printf("  dowse %.2f s, Postgres %.2f s\n", times[0].Seconds(), times[1].Seconds())
		h.atLeast("COPY against Postgres", times[1].Seconds()/times[0].Seconds(), 1, "x")
	}
	for _, side := range sides {
		if _, err := side.loadOrders(side.clients[0], "few_orders", orderRows(smallOrderCount)); err != nil {
			return err
		}
		if err := side.exec("CREATE TABLE events (id bigserial PRIMARY KEY, order_id bigint, what text)", "VACUUM ANALYZE"); err != nil {
			return err
		}
	}
	return sides[1].exec("CHECKPOINT") // or its writes would go on during the timings
}

func (h *harness) compareLookups(sides []*sqlSide) error {
	lookUp := func(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error {
		var id, cents int64
		var status, note string
		want := random.Int64N(orderCount)
		err := conn.QueryRow(ctx, "SELECT id, status, cents, note FROM orders WHERE id = $1", want).Scan(&id, &status, &cents, &note)
		if err == nil && id != want {
			err = fmt.Errorf("asked for order %d and got %d", want, id)
		}
		return err
	}
	if err := h.compareRate(sides, "prepared key lookups, 1 client", 1, 1, 20_000, lookUp); err != nil {
		return err
	}
	return h.compareRate(sides, "prepared key lookups, 8 clients", 1, sqlClients, 40_000, lookUp)
}

func (h *harness) compareGroups(sides []*sqlSide) error {
	for _, q := range []struct{ what, sql string }{
		{"filter and GROUP BY an integer", `SELECT tenant::text, count(*), sum(cents)::bigint FROM orders
			WHERE cents > 20000 AND status <> 'returned' GROUP BY tenant ORDER BY tenant`},
		{"filter and GROUP BY a text", `SELECT status, count(*), max(cents) FROM orders
			WHERE tenant BETWEEN 100 AND 599 GROUP BY status ORDER BY status`},
	} {
		type group struct {
			Key           string
			Count, Amount int64
		}
		var first []group // every answer, from either side, must equal it
		err := h.compareRate(sides, q.what, 3, 1, 3, func(ctx context.Context, conn *pgx.Conn, _ *rand.Rand) error {
			rows, _ := conn.Query(ctx, q.sql)
			groups, err := pgx.CollectRows(rows, pgx.RowToStructByPos[group])
			if first == nil {
				first = groups
			}
			if err == nil && (len(groups) == 0 || !slices.Equal(first, groups)) {
				err = errors.New("the two sides disagree on " + q.what)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func changeOne(ctx context.Context, conn *pgx.Conn, sql string, args ...any) error {
	tag, err := conn.Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() != 1 {
		err = fmt.Errorf("%s changed %d rows", sql, tag.RowsAffected())
	}
	return err
}

func updateOrder(table string, rows int64) operation {
	sql := "UPDATE " + table + " SET cents = cents + 1 WHERE id = $1"
	return func(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error {
		return changeOne(ctx, conn, sql, random.Int64N(rows))
	}
}

func insertEvent(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error {
	return changeOne(ctx, conn, "INSERT INTO events (order_id, what) VALUES ($1, 'changed')", random.Int64N(orderCount))
}

func (h *harness) compareCommits(sides []*sqlSide) error {
	update := updateOrder("orders", orderCount)
	both := func(ctx context.Context, conn *pgx.Conn, random *rand.Rand) error {
		return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
			return errors.Join(update(ctx, conn, random), insertEvent(ctx, conn, random))
		})
	}
	for _, c := range []struct {
		what string
		op   operation
	}{{"one INSERT", insertEvent}, {"one UPDATE", update}, {"BEGIN, UPDATE, INSERT, COMMIT", both}} {
		if err := h.compareRate(sides, "durable, 8 clients: "+c.what, 1, sqlClients, 8000, c.op); err != nil {
			return err
		}
	}

	const commits = 2000
	dowse := sides[0]
	times, err := h.warmThenInterleave(dowse.timer(1, commits, update), dowse.timer(1, commits, updateOrder("few_orders", smallOrderCount)))
	if err != nil {
		return err
	}
	fmt.Printf("  dowse commits an UPDATE in %v among %d rows, and in %v among %d\n",
		(times[0] / commits).Round(time.Microsecond), orderCount, (times[1] / commits).Round(time.Microsecond), smallOrderCount)
	h.atMost("commit time in a table 100 times the size", times[0].Seconds()/times[1].Seconds(), 1.25, "x")
	return nil
}
