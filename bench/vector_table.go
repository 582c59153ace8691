package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"dowse/vector"
)

// vectorTable is a connection to dowse or to pgvector, whose table items holds a vectorSet.
type vectorTable struct {
	name, url string
	set       *vectorSet
	conn      *pgconn.PgConn
	prepared  map[string]*pgconn.StatementDescription
	query     []byte
}

func connectVectorTable(name, url string, set *vectorSet) (*vectorTable, error) {
	conn, err := pgconn.Connect(context.Background(), url)
	return &vectorTable{name: name, url: url, set: set, conn: conn, prepared: map[string]*pgconn.StatementDescription{}}, err
}

// withVectorServers runs work with a connection to each of two new servers.
func (h *harness) withVectorServers(set *vectorSet, work func(ours, theirs *vectorTable) error) error {
	return h.withServers(func(dowse, postgres *server) error {
		ours, err := connectVectorTable(dowseName, dowse.url, set)
		if err != nil {
			return err
		}
		defer ours.close()
		theirs, err := connectVectorTable(pgvectorName, postgres.url, set)
		if err != nil {
			return err
		}
		defer theirs.close()
		return work(ours, theirs)
	})
}

func (t *vectorTable) close() { _ = t.conn.Close(context.Background()) }

func (t *vectorTable) exec(statements ...string) error {
	for _, sql := range statements {
		if _, err := t.conn.Exec(context.Background(), sql).ReadAll(); err != nil {
			return fmt.Errorf("%s: %s: %w", t.name, sql, err)
		}
	}
	return nil
}

// operator returns the set's distance operator and its operator class.
func (s *vectorSet) operator() (operator, class string) {
	if s.metric == vector.L2 {
		return "<->", "vector_l2_ops"
	}
	return "<=>", "vector_cosine_ops"
}

// nearestSQL is the search that both servers run. The condition may be empty.
func (s *vectorSet) nearestSQL(condition string) string {
	operator, _ := s.operator()
	return fmt.Sprintf("SELECT id FROM items %s ORDER BY v %s $1 LIMIT %d", condition, operator, vectorK)
}

// column is a further column of items, with the binary value of each row.
type column struct {
	definition string
	value      func(row int) []byte
}

func int4(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// appendVector writes pgvector's binary format.
func appendVector(dst []byte, v []float32) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(v))<<16)
	for _, x := range v {
		dst = binary.BigEndian.AppendUint32(dst, math.Float32bits(x))
	}
	return dst
}

// copyData encodes rows for a binary COPY. A row's id is its number plus offset.
func (s *vectorSet) copyData(rows []int, offset int, columns ...column) []byte {
	data := append(make([]byte, 0, len(rows)*(4*s.dims+64)+32), "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"...)
	field := func(value []byte) { data = append(binary.BigEndian.AppendUint32(data, uint32(len(value))), value...) }
	var v []byte
	for _, row := range rows {
		data = binary.BigEndian.AppendUint16(data, uint16(2+len(columns)))
		v = appendVector(v[:0], s.at(row))
		field(int4(row + offset))
		field(v)
		for _, c := range columns {
			field(c.value(row))
		}
	}
	return append(data, 0xff, 0xff)
}

// everyRow lists the set's row numbers that are multiples of step.
func (s *vectorSet) everyRow(step int) (rows []int) {
	for row := 0; row < s.rows; row += step {
		rows = append(rows, row)
	}
	return rows
}

func (t *vectorTable) copyIn(data []byte) error {
	_, err := t.conn.CopyFrom(context.Background(), bytes.NewReader(data), "COPY items FROM STDIN (FORMAT binary)")
	return err
}

func (t *vectorTable) create(columns ...column) error {
	definitions := []string{"id int PRIMARY KEY", fmt.Sprintf("v vector(%d)", t.set.dims)}
	for _, c := range columns {
		definitions = append(definitions, c.definition)
	}
	err := t.exec("CREATE TABLE items (" + strings.Join(definitions, ", ") + ")")
	if err == nil && t.name == pgvectorName { // or it would keep wide vectors out of line, which is slower
		err = t.exec("ALTER TABLE items ALTER v SET STORAGE PLAIN")
	}
	return err
}

// index builds the vector index. Any more options each follow a comma.
func (t *vectorTable) index(options string) error {
	_, class := t.set.operator()
	return t.exec(fmt.Sprintf("CREATE INDEX items_v ON items USING hnsw (v %s) WITH (m = %d, ef_construction = %d%s)",
		class, vector.DefaultM, vector.DefaultEfConstruction, options))
}

// load makes the table and returns the time of COPY and of CREATE INDEX.
func (t *vectorTable) load(data []byte, columns ...column) (copying, indexing time.Duration, err error) {
	if err := t.create(columns...); err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := t.copyIn(data); err != nil {
		return 0, 0, err
	}
	copying = time.Since(start)
	err = t.index("")
	return copying, time.Since(start) - copying, err
}

const dowseName, pgvectorName = "dowse", "pgvector"

var binaryFormat = []int16{1}

// run executes a prepared statement with binary parameters, and calls each for
// the first column of its rows.
func (t *vectorTable) run(sql string, params [][]byte, each func(value []byte)) error {
	statement := t.prepared[sql]
	if statement == nil {
		var err error
		if statement, err = t.conn.Prepare(context.Background(), fmt.Sprint("s", len(t.prepared)), sql, nil); err != nil {
			return fmt.Errorf("%s: %s: %w", t.name, sql, err)
		}
		t.prepared[sql] = statement
	}
	result := t.conn.ExecStatement(context.Background(), statement, params, binaryFormat, binaryFormat)
	for result.NextRow() {
		each(result.Values()[0])
	}
	if _, err := result.Close(); err != nil {
		return fmt.Errorf("%s: %s: %w", t.name, sql, err)
	}
	return nil
}

// nearest runs a search for a vector, and appends vectorK row numbers to found,
// with -1 for each that is lacking.
func (t *vectorTable) nearest(found []int, sql string, query []float32, more ...[]byte) ([]int, error) {
	t.query = appendVector(t.query[:0], query)
	end := len(found) + vectorK
	err := t.run(sql, append([][]byte{t.query}, more...), func(id []byte) {
		found = append(found, int(binary.BigEndian.Uint32(id))%t.set.rows)
	})
	if len(found) > end {
		return nil, errors.New(t.name + " returned more rows than the limit")
	}
	for len(found) < end {
		found = append(found, -1)
	}
	return found, err
}

// explain returns the plan of a search.
func (t *vectorTable) explain(sql string, query []float32, more ...[]byte) (string, error) {
	var plan strings.Builder
	err := t.run("EXPLAIN "+sql, append([][]byte{appendVector(nil, query)}, more...), func(line []byte) {
		plan.Write(append(line[:len(line):len(line)], '\n'))
	})
	return plan.String(), err
}

// setEffort is dowse's target recall, or pgvector's search width.
func (t *vectorTable) setEffort(effort int) error {
	switch {
	case t.name == pgvectorName:
		return t.exec(fmt.Sprint("SET hnsw.ef_search = ", effort))
	case effort == 0:
		return t.exec("ALTER INDEX items_v RESET (target_recall)")
	default:
		return t.exec(fmt.Sprintf("ALTER INDEX items_v SET (target_recall = %.6f)", targetRecall(effort)))
	}
}

// search is a vectorSide, timed by the wall clock.
func (t *vectorTable) search(effort int) (time.Duration, []int, error) {
	if err := t.setEffort(effort); err != nil {
		return 0, nil, err
	}
	return t.pass()
}

// pass runs a few warm-up queries, then the timed ones.
func (t *vectorTable) pass() (took time.Duration, found []int, err error) {
	sql := t.set.nearestSQL("")
	for q := range t.set.queries / 4 {
		if found, err = t.nearest(found[:0], sql, t.set.warm(q)); err != nil {
			return 0, nil, err
		}
	}
	start, found := time.Now(), make([]int, 0, vectorK*t.set.queries)
	for q := range t.set.queries {
		if found, err = t.nearest(found, sql, t.set.timed(q)); err != nil {
			return 0, nil, err
		}
	}
	return time.Since(start), found, nil
}
