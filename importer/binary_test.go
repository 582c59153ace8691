package importer

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	for content, broken := range map[string]string{"k,n\na,1\nb,2,3\n": ",3", `{"k":"a","n":1}` + "\n" + `{"k":"b","k":3}`: ""} {
		d.each("a row that cannot be read keeps its vector", func(d *database) {
			rejects := d.file("rejects", "")
			d.load(content, Options{Vectors: d.file("vectors", fvec(1, 2, 0.5)+fvec(-2, 0, 1)), Rejects: rejects})
			require.Contains(d, d.read(rejects), "[-2,0,1]")
			if broken != "" {
				d.load(strings.Replace(d.read(rejects), broken, "", 1), Options{})
				d.expect("TABLE t", "a|1|[1,2,0.5]\nb|2|[-2,0,1]")
			}
		})
	}
	for half, message := range map[uint16]string{0x7e00: "NaN", 0xfc00: "infinite"} {
		_, err := d.try("k\na\nb\n", Options{Table: "u", Vectors: d.file("vectors", npy("<f2", "False", little, []uint16{0, 0, 0, 0, 0, half}))})
		require.ErrorContains(t, err, message)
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

func TestParquetFromPandas(t *testing.T) {
	type row struct {
		Took  int64     `parquet:"took"`
		Month int64     `parquet:"month"`
		Hot   []float32 `parquet:"hot,list"`
	}
	d := newDatabase(t)
	for stop, c := range map[int][2]string{
		9:  {", id bigint", "00:00:01.5|2024-02-01|[1,0]|5\n-00:00:02|1970-01-01|[0,1]|7"},
		8:  {", id bigint", "00:00:01.5|2024-02-01|[1,0]|5\n-00:00:02|1970-01-01|[0,1]|7"},
		11: {"", "00:00:01.5|2024-02-01|[1,0]\n-00:00:02|1970-01-01|[0,1]"}, // the notes are of other rows
	} {
		d.each(fmt.Sprint(stop), func(d *database) {
			var file bytes.Buffer
			require.NoError(d, parquet.Write(&file, []row{{1500, 649, []float32{1, 0}}, {-2000, 0, []float32{0, 1}}}, parquet.KeyValueMetadata("pandas", fmt.Sprintf(
				`{"index_columns":[{"kind":"range","name":"id","start":5,"stop":%d,"step":2}],
				"columns":[{"field_name":"took","numpy_type":"timedelta64[ms]"},{"field_name":"month","numpy_type":"period[M]"}]}`, stop))))
			d.load(file.String(), Options{})
			d.expectTable("took interval, month date, hot vector(2)"+c[0], c[1])
		})
	}
}

func TestPartitionedFolder(t *testing.T) {
	type row struct {
		N int64 `parquet:"n"`
	}
	d := newDatabase(t)
	var paths []string
	for n, folder := range []string{"year=2023/city=New%20York", "year=2024/city=__HIVE_DEFAULT_PARTITION__", "year=2024/city=a%2Fb"} {
		require.NoError(t, os.MkdirAll(filepath.Join(d.dir, folder), 0o700))
		paths = append(paths, d.file(folder+"/part-0.parquet", ""))
		require.NoError(t, parquet.WriteFile(paths[n], []row{{int64(n)}}))
	}
	d.file("_SUCCESS", "")
	for name, given := range map[string][]string{"folder": {d.dir}, "files": paths} {
		d.each(name, func(d *database) {
			must(d.run(Options{Paths: given, Table: "t"}))
			d.expectTable("n bigint, year bigint, city text", "0|2023|New York\n1|2024|NULL\n2|2024|a/b")
		})
	}
	d.each("one file", func(d *database) {
		must(d.run(Options{Paths: paths[:1], Table: "t"}))
		d.expectTable("n bigint", "0")
	})
	require.NoError(t, os.Mkdir(filepath.Join(d.dir, "_delta_log"), 0o700))
	_, err := d.run(Options{Paths: []string{d.dir}, Table: "t"})
	require.ErrorContains(t, err, "is a Delta table")
}
