package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	orderCount      = 1_000_000
	smallOrderCount = 10_000
	orderColumns    = "(id bigint PRIMARY KEY, tenant int NOT NULL, status text NOT NULL, cents bigint NOT NULL, note text)"
)

var orderStatuses = []string{"new", "paid", "shipped", "returned"}

// orderRows returns rows in COPY's text format.
func orderRows(count int) []byte {
	var rows []byte
	random := rand.New(rand.NewPCG(2, 0))
	for id := range count {
		rows = fmt.Appendf(rows, "%d\t%d\t%s\t%d\treference %x, left at the door\n", id,
			random.IntN(1000), orderStatuses[random.IntN(len(orderStatuses))], random.IntN(100_000), random.Uint32())
	}
	return rows
}

// writeOrders writes rows as TSV with a header, some times over.
func writeOrders(path string, rows []byte, times int) error {
	return os.WriteFile(path, append([]byte("id\ttenant\tstatus\tcents\tnote\n"), bytes.Repeat(rows, times)...), 0o600)
}

// loadOrders makes a table of orders anew, and returns the time of its COPY.
func (s *server) loadOrders(conn *pgx.Conn, table string, rows []byte) (time.Duration, error) {
	if err := s.exec("DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+orderColumns); err != nil {
		return 0, err
	}
	start := time.Now()
	tag, err := conn.PgConn().CopyFrom(context.Background(), bytes.NewReader(rows), "COPY "+table+" FROM STDIN")
	took := time.Since(start)
	if want := bytes.Count(rows, []byte("\n")); err == nil && tag.RowsAffected() != int64(want) {
		err = fmt.Errorf("%s copied %d rows of %d", s.name, tag.RowsAffected(), want)
	}
	return took, err
}
