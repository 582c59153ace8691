package engine

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"dowse/sql/types"
)

// Row is a row of a result, valid until its loop moves on.
type Row struct {
	conn   *Conn
	result *Result
	batch  *types.Batch
	index  int32
}

// Columns returns the names of the row's columns.
func (r Row) Columns() []string {
	names := make([]string, len(r.result.Columns))
	for i, column := range r.result.Columns {
		names[i] = column.Name
	}
	return names
}

// Scan copies the row's values into what the arguments point to.
func (r Row) Scan(targets ...any) error {
	if len(targets) != len(r.batch.Columns) {
		return fmt.Errorf("the row has %d columns, not %d", len(r.batch.Columns), len(targets))
	}
	if missing := len(targets) - len(r.conn.scanners); missing > 0 {
		r.conn.scanners = append(r.conn.scanners, make([]scanner, missing)...)
	}
	for i, column := range r.batch.Columns {
		if err := r.scan(&r.conn.scanners[i], column.Type, column.Get(r.index), targets[i]); err != nil {
			return fmt.Errorf("column %q: %w", r.result.Columns[i].Name, err)
		}
	}
	return nil
}

// scanner is pgx's way from one type to one kind of target, kept from row to row.
type scanner struct {
	from   *types.Type
	to     reflect.Type
	format Format
	plan   pgtype.ScanPlan
	buffer []byte
}

// scannedInBinary are the types whose text takes long to write and to read back.
var scannedInBinary = []*types.Type{
	types.Int2, types.Int4, types.Int8, types.Float8, types.Date, types.Timestamp, types.Timestamptz, types.UUID,
}

func (r Row) scan(s *scanner, t *types.Type, value types.Value, target any) error {
	if floats, ok := target.(*[]float32); ok && t == types.Vector {
		if *floats = nil; !value.Null {
			*floats = slices.Clone(types.Floats32(value.Str))
		}
		return nil
	}
	if to := reflect.TypeOf(target); s.from != t || s.to != to {
		s.from, s.to, s.format = t, to, TextFormat
		if _, untyped := target.(*any); untyped {
			s.format = r.conn.codecs.FormatCodeForOID(uint32(t.OID)) // as a client of pgx would ask
		} else if slices.Contains(scannedInBinary, t) && takesValues(target) {
			s.format = BinaryFormat
		}
		s.plan = r.conn.codecs.PlanScan(uint32(t.OID), s.format, target)
	}
	if value.Null {
		return s.plan.Scan(nil, target)
	}
	// The buffer is not nil because nil is NULL, and a long one is not kept.
	if s.buffer == nil || cap(s.buffer) > 1<<20 {
		s.buffer = []byte{}
	}
	if s.format == BinaryFormat {
		s.buffer = t.Send(s.buffer[:0], value)
	} else {
		s.buffer = t.Format(r.result.Env, s.buffer[:0], value)
	}
	return s.plan.Scan(s.buffer, target)
}

// takesValues reports whether a target is sure to get the same from either format. A string gets the text.
func takesValues(target any) bool {
	switch target.(type) {
	case *int, *int16, *int32, *int64, *float64, *time.Time:
		return true
	}
	return false
}
