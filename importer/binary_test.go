package importer

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

func npy(descr, fortran string, order binary.ByteOrder, data any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (2, 3), }\n", descr, fortran)
	return string(must(binary.Append(append([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, byte(len(header)), 0}, header...), order, data)))
}

func TestVectorFiles(t *testing.T) {
	d := newDatabase(t)
	little := binary.LittleEndian
	fvec := func(floats ...float32) string { return string(must(binary.Append([]byte{3, 0, 0, 0}, little, floats))) }
	for name, content := range map[string]string{
		"float32":    npy("<f4", "False", little, []float32{1, 2, 0.5, -2, 0, 1}),
		"float64":    npy("<f8", "False", little, []float64{1, 2, 0.5, -2, 0, 1}),
		"float16":    npy("<f2", "False", little, []uint16{0x3c00, 0x4000, 0x3800, 0xc000, 0, 0x3c00}),
		"big-endian": npy(">f4", "False", binary.BigEndian, []float32{1, 2, 0.5, -2, 0, 1}),
		"Fortran":    npy("<f4", "True", little, []float32{1, -2, 2, 0, 0.5, 1}),
		"fvecs":      fvec(1, 2, 0.5) + fvec(-2, 0, 1),
		"gzip":       gzipped(fvec(1, 2, 0.5) + fvec(-2, 0, 1)),
	} {
		d.each(name, func(d *database) {
			o := Options{Vectors: d.file("vectors", content)}
			for rows, message := range map[string]string{"k\na\n": "has 2 vectors for 1 row", "k\na\nb\nc\n": "has 2 vectors for 3 rows"} {
				_, err := d.try(rows, o)
				require.ErrorContains(d, err, message)
			}
			d.load("k\na\n\nb\n", o)
			d.expectTable("k text, embedding vector(3)", "a|[1,2,0.5]\nb|[-2,0,1]")
		})
	}
}

func TestParquet(t *testing.T) {
	type place struct {
		City *string `parquet:"city"`
		Zips []int32 `parquet:"zips,list"`
	}
	type row struct {
		ID     uint64           `parquet:"id"`
		Code   string           `parquet:"code,dict"`
		Price  int64            `parquet:"price,decimal(2:18)"`
		Debt   [2]byte          `parquet:"debt,decimal(1:4)"`
		At     time.Time        `parquet:"at,timestamp(microsecond)"`
		Day    int32            `parquet:"day,date"`
		Blob   []byte           `parquet:"blob"`
		V      []float32        `parquet:"v,list"`
		Grid   [][]int32        `parquet:"grid,list"`
		Counts map[string]int32 `parquet:"counts"`
		Places []place          `parquet:"places,list"`
		Note   *string          `parquet:"note"`
	}
	seoul, at := "서울", time.Date(2024, 3, 1, 9, 30, 0, 1000, time.UTC)
	rows := []row{
		{1<<64 - 1, "007", 150, [2]byte{0xff, 0xf1}, at, 1, []byte{0xff}, []float32{0.1, 2}, [][]int32{{1, 2}, {}, {3}},
			map[string]int32{"a": 1}, []place{{&seoul, []int32{4, 5}}, {}}, &seoul},
	}
	for range 200 {
		rows = append(rows, row{At: at, Code: "2024-01-01", Blob: []byte{0}, V: []float32{0, 1}})
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(150), parquet.Compression(&parquet.Snappy)))
	d := newDatabase(t)
	require.EqualValues(t, 201, d.load(file.String(), Options{}).Rows)
	d.query("SET TIME ZONE 'UTC'; CREATE TABLE every AS TABLE t; DROP TABLE t; CREATE TABLE t AS SELECT DISTINCT * FROM every ORDER BY id DESC")
	d.expectTable("id numeric(20,0), code text, price numeric(18,2), debt numeric(4,1), at timestamp with time zone, day date, blob bytea, "+
		"v vector(2), grid jsonb, counts jsonb, places jsonb, note text",
		`18446744073709551615|007|1.50|-1.5|2024-03-01 09:30:00.000001+00|1970-01-02|\xff|[0.1,2]|[[1, 2], [], [3]]|{"a": 1}|`+
			`[{"city": "서울", "zips": [4, 5]}, {"city": null, "zips": []}]|서울`+"\n"+
			`0|2024-01-01|0.00|0.0|2024-03-01 09:30:00.000001+00|1970-01-01|\x00|[0,1]|[]|{}|[]|NULL`)

	_, err := d.try(file.String()[:file.Len()/2], Options{})
	require.ErrorContains(t, err, "cannot be read as Parquet")
}

func TestParquetFilesThatDisagreeLoseNothing(t *testing.T) {
	type cents struct {
		N int64 `parquet:"n,decimal(2:9)"`
	}
	type mills struct {
		N int64 `parquet:"n,decimal(3:9)"`
	}
	d := newDatabase(t)
	require.NoError(t, parquet.WriteFile(d.file("a.parquet", ""), slices.Repeat([]cents{{150}}, sampleRows+1)))
	require.NoError(t, parquet.WriteFile(d.file("b.parquet", ""), []mills{{1234}}))
	must(d.run(Options{Paths: []string{d.dir}, Table: "t"}))
	d.expect("SELECT DISTINCT n FROM t ORDER BY n", "1.234\n1.50")
}
