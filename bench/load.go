package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// loadSuite times bringing data in, by the wall clock.
func loadSuite(h *harness) error {
	h.Rounds = min(h.Rounds, 3) // a load is long enough to be steady
	return h.withServers(func(dowse, postgres *server) (err error) {
		if h.wants("copy") {
			err = h.compareLoads(dowse, postgres)
		}
		if err == nil && h.wants("memory") {
			err = h.compareImportMemory(dowse)
		}
		if err == nil && h.wants("opensearch") {
			err = errors.Join(postgres.halt(), h.compareWithBulk(dowse))
		}
		return err
	})
}

// importCommand returns dowse import for this server, after dropping the table.
func (s *server) importCommand(table string, args ...string) (*exec.Cmd, error) {
	command := exec.Command(s.process.Path, append([]string{"import", "--url", s.url, "--table", table}, args...)...)
	command.Stderr = os.Stderr
	return command, s.exec("DROP TABLE IF EXISTS " + table)
}

// compareLoads times COPY on both servers, and dowse import of the same rows.
func (h *harness) compareLoads(dowse, postgres *server) error {
	fmt.Printf("\norders: %d rows with a primary key\n", orderCount)
	rows, path := orderRows(orderCount), filepath.Join(dowse.dir, "orders.tsv")
	if err := writeOrders(path, rows, 1); err != nil {
		return err
	}
	copyTo := func(s *server) timer {
		return func() (took time.Duration, err error) {
			err = withConnection(s, func(conn *pgx.Conn) (err error) {
				took, err = s.loadOrders(conn, "orders", rows)
				return err
			})
			return took, err
		}
	}
	times, err := h.warmThenInterleave(copyTo(dowse), copyTo(postgres), func() (time.Duration, error) {
		command, err := dowse.importCommand("orders", path, "--primary-key", "id")
		if err != nil {
			return 0, err
		}
		start := time.Now()
		err = command.Run()
		took := time.Since(start)
		return took, errors.Join(err, dowse.expectCount("SELECT count(*) FROM orders", orderCount))
	})
	if err != nil {
		return err
	}
	fmt.Printf("  COPY: dowse %.2f s, Postgres %.2f s; dowse import, inferring the types: %.2f s\n", times[0].Seconds(), times[1].Seconds(), times[2].Seconds())
	h.atLeast("COPY against Postgres", times[1].Seconds()/times[0].Seconds(), 1, "x")
	return dowse.exec("DROP TABLE orders")
}

// compareImportMemory compares the importer's peak resident size on a file and on one ten times as long.
func (h *harness) compareImportMemory(dowse *server) error {
	const count = orderCount / 2
	rows, path := orderRows(count), filepath.Join(dowse.dir, "orders.tsv")
	fmt.Printf("\nThe importer's memory, on %d MB and on %d MB\n", len(rows)>>20, 10*len(rows)>>20)
	var peaks []int
	for _, times := range []int{1, 10} {
		command, err := dowse.importCommand("orders", path)
		if err := errors.Join(err, writeOrders(path, rows, times)); err != nil {
			return err
		}
		peak, err := peakResident(command)
		if err := errors.Join(err, dowse.expectCount("SELECT count(*) FROM orders", times*count)); err != nil {
			return err
		}
		peaks = append(peaks, peak)
	}
	h.atMost(fmt.Sprintf("peak at ten times the size (%d MB against %d)", peaks[1]>>20, peaks[0]>>20), float64(peaks[1])/float64(peaks[0]), 1.2, "x")
	return errors.Join(os.Remove(path), dowse.exec("DROP TABLE orders"))
}

// peakResident runs a command and watches its size. The figure that comes with
// its exit status would include this process's, from before the exec.
func peakResident(command *exec.Cmd) (peak int, err error) {
	if err := command.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(5 * time.Millisecond):
			size, _ := (&server{process: command}).statusBytes("VmHWM") // it may have just ended
			peak = max(peak, size)
		}
	}
}

// compareWithBulk times both sides until a search counts every row with a word.
// dowse starts from a file; OpenSearch's requests are made beforehand.
func (h *harness) compareWithBulk(dowse *server) (err error) {
	const word = "whale"
	set, err := loadGCIDE(h)
	if err != nil {
		return err
	}
	var lines []byte
	matches := 0
	for id, doc := range set.docs {
		if lines = appendDocument(lines, id, doc); bytes.Contains([]byte(" "+doc+" "), []byte(" "+word+" ")) {
			matches++
		}
	}
	fmt.Printf("\ngcide: %d documents, %d MB of JSON Lines, loaded and searchable\n", len(set.docs), len(lines)>>20)
	path, requests := filepath.Join(dowse.dir, "gcide.jsonl"), slices.Collect(bulkRequests(set.docs))
	if err := os.WriteFile(path, lines, 0o600); err != nil {
		return err
	}
	o, err := startOpenSearch(h)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, o.stop()) }()

	times, err := h.warmThenInterleave(func() (time.Duration, error) {
		command, err := dowse.importCommand("gcide", path, "--index", "--analyzer", "simple")
		if err != nil {
			return 0, err
		}
		start := time.Now()
		err = errors.Join(command.Run(), dowse.expectCount("SELECT count(*) FROM gcide, MATCH(body, '"+word+"')", matches))
		// What is left for the background must not slow the other side.
		return time.Since(start), errors.Join(err, dowse.exec("DROP TABLE gcide"))
	}, func() (time.Duration, error) {
		start := time.Now()
		err := errors.Join(o.send("PUT", "/docs", []byte(bulkIndex)), o.bulk(slices.Values(requests), bulkClients), o.send("POST", "/docs/_refresh", nil),
			o.send("GET", "/docs/_count?q=body:"+word, nil))
		took := time.Since(start)
		var answer struct{ Count int }
		if err = errors.Join(err, json.Unmarshal(o.answer.Bytes(), &answer)); err == nil && answer.Count != matches {
			err = fmt.Errorf("OpenSearch finds %d documents, not %d", answer.Count, matches)
		}
		return took, errors.Join(err, o.drop())
	})
	if err != nil {
		return err
	}
	fmt.Printf("  dowse import --index %.2f s, OpenSearch's _bulk from %d clients %.2f s\n", times[0].Seconds(), bulkClients, times[1].Seconds())
	h.atLeast("text loaded and searchable, against OpenSearch", times[1].Seconds()/times[0].Seconds(), 3, "x")
	return nil
}

// bulkClients is enough to keep every core indexing.
var bulkClients = runtime.NumCPU()

// bulkIndex is tuned for loading. Like dowse, it keeps the documents and their words' positions, and syncs before it answers.
const bulkIndex = `{
	"settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1},
	"mappings": {"properties": {"id": {"type": "long", "index": false}, "body": {"type": "text"}}}}`
