package parquetrows

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/parquet-go/parquet-go"

	"dowse/importer/record"
)

// frame is what pandas notes about its table, beyond the schema.
type frame struct {
	// Indexes has a column's name for a stored index, and a sequence for any other.
	Indexes []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Name string `json:"field_name"`
		Type string `json:"numpy_type"`
	} `json:"columns"`
}

// sequence is an index of evenly spaced integers, such as ids from 1, of which pandas stores only the ends.
type sequence struct {
	Name              string
	Start, Stop, Step int64
}

func frameOf(file *parquet.File) (f frame) {
	notes, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(notes), &f) // the schema is enough to read the file
	return f
}

// sequence returns the index that has a name and no column, or nil. As in pyarrow, it
// must be as long as the file, since a program that rewrites rows may keep the old notes.
func (f frame) sequence(labels []string, rows int64) *sequence {
	var s sequence
	if len(f.Indexes) != 1 || json.Unmarshal(f.Indexes[0], &s) != nil || s.Name == "" || s.Step == 0 || slices.Contains(labels, s.Name) {
		return nil
	}
	if past := s.Start + rows*s.Step - s.Stop; past/s.Step != 0 || past != 0 && past < 0 != (s.Step < 0) {
		return nil
	}
	return &s
}

// restoreType reads a column of integers as the durations or periods that they count.
func (f frame) restoreType(n *node) {
	for _, c := range f.Columns {
		if restored, ok := countedTypes[strings.TrimSuffix(c.Type, "[pyarrow]")]; ok && c.Name == n.name && n.sqlType() == "bigint" {
			n.scalar = restored
		}
	}
}

var countedTypes = map[string]scalar{
	"timedelta64[s]": duration(0), "timedelta64[ms]": duration(3), "timedelta64[us]": duration(6), "timedelta64[ns]": duration(9),
	"duration[s]": duration(0), "duration[ms]": duration(3), "duration[us]": duration(6), "duration[ns]": duration(9),
	"period[D]": period(0, 1), "period[M]": period(1, 0), "period[Q-DEC]": period(3, 0), "period[Y-DEC]": period(12, 0), "period[A-DEC]": period(12, 0),
}

// duration counts units that have some decimal places of a second.
func duration(places int32) scalar {
	return as(record.String, "interval", func(dst []byte, v parquet.Value) []byte {
		return fmt.Appendf(dst, "%s seconds", apd.New(v.Int64(), -places).Text('f'))
	})
}

// period counts spans of time since 1970, and gives each one's first day.
func period(months, days int) scalar {
	return moment("date", time.DateOnly, func(v parquet.Value) time.Time {
		return time.Unix(0, 0).UTC().AddDate(0, int(v.Int64())*months, int(v.Int64())*days)
	})
}
