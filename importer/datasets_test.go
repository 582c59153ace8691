package importer

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
)

// dataSet returns the paths that match a pattern in the folder of public data sets.
func dataSet(t *testing.T, pattern string) []string {
	paths := must(filepath.Glob(filepath.Join("../../shared/data", pattern)))
	if paths == nil {
		t.Skip("../shared/data has no " + pattern)
	}
	return paths
}

// expectDocuments compares every row of t with what encoding/json reads in the files.
func (d *database) expectDocuments(paths []string, columns ...string) {
	rows, _ := d.conn.Query(d.Context(), "SELECT ARRAY["+strings.Join(columns, "::text, ")+"::text] FROM t")
	defer rows.Close()
	for _, path := range paths {
		var source io.Reader = strings.NewReader(d.read(path))
		if strings.HasSuffix(path, ".gz") {
			source = must(gzip.NewReader(source))
		}
		decoder := json.NewDecoder(source)
		for decoder.UseNumber(); decoder.More(); {
			var document map[string]any
			if must(0, decoder.Decode(&document)); !rows.Next() {
				d.Fatalf("no row for %v: %v", document, rows.Err())
			}
			for i, value := range must(pgx.RowTo[[]string](rows)) {
				if value != fmt.Sprint(document[columns[i]]) {
					d.Fatalf("%s is %q for %v", columns[i], value, document)
				}
			}
		}
	}
	require.False(d, rows.Next())
}

func (d *database) importSet(o Options, rows int64) {
	result, err := d.run(o)
	require.NoError(d, err)
	require.Equal(d, rows, result.Rows)
	if o.Index {
		require.NotEmpty(d, d.query(result.Query))
	}
}

func TestNSMC(t *testing.T) {
	paths, d := dataSet(t, "nsmc/*.gz"), newDatabase(t)
	d.importSet(Options{Paths: paths, Table: "t", Index: true}, 712_383)
	d.expectDocuments(paths, "review_id", "movie_id", "date", "rating", "review")
	d.expect("SELECT review_id FROM t, MATCH(review, '뻔한 스토리 택시 시리즈') LIMIT 1", "7")
}

func TestSciFact(t *testing.T) {
	paths, d := dataSet(t, "en-scifact/corpus.jsonl"), newDatabase(t)
	d.importSet(Options{Paths: paths, Table: "t", Index: true, Analyzer: "english"}, 5183)
	d.expectDocuments(paths, "_id", "title", "text")
	d.expect("SELECT _id FROM t, MATCH(title, 'microstructures of newborn white matter') LIMIT 1", "4983")
}

func TestPassagesWithVectors(t *testing.T) {
	paths, vectors, d := dataSet(t, "vec-bible-bge-large/texts.*"), dataSet(t, "vec-bible-bge-large/*.fvecs")[0], newDatabase(t)
	d.importSet(Options{Paths: paths, Table: "t", Vectors: vectors, Index: true}, 3124)
	d.expectDocuments(paths, "id", "book", "chapter", "testament", "text")
	rows, _ := d.conn.Query(t.Context(), "SELECT embedding::real[] FROM t ORDER BY id")
	var stored []byte
	for _, vector := range must(pgx.CollectRows(rows, pgx.RowTo[[]float32])) {
		stored = must(binary.Append(binary.LittleEndian.AppendUint32(stored, 1024), binary.LittleEndian, vector))
	}
	require.True(t, bytes.Equal(must(os.ReadFile(vectors)), stored))
	d.expect("SELECT id FROM t, KNN(embedding, (SELECT embedding FROM t WHERE id = 1234), 1)", "1234")
}

func TestSakila(t *testing.T) {
	data, schema := dataSet(t, "dumps/sakila/*data*"), dataSet(t, "dumps/sakila/*schema*")
	for name, steps := range map[string][][]string{"together": {append(data, schema...)}, "in turn": {schema, data}} {
		t.Run(name, func(t *testing.T) {
			d := newDatabase(t)
			var leftOut []string
			var query string
			for _, paths := range steps {
				result, err := d.run(Options{Paths: paths, Index: true})
				require.NoError(t, err)
				leftOut, query = append(leftOut, result.LeftOut...), result.Query
			}
			require.Contains(t, d.query(query), "ACADEMY DINOSAUR")
			require.Subset(t, leftOut, []string{"trigger ins_film", "trigger rental_date", "procedure rewards_report", "function inventory_in_stock"})
			for table, rows := range map[string]string{
				"actor": "200", "address": "603", "category": "16", "city": "600", "country": "109", "customer": "599", "film": "1000", "film_actor": "5462",
				"film_category": "1000", "inventory": "4581", "language": "6", "rental": "16044", "staff": "2", "store": "2", "customer_list": "599", "actor_info": "200",
			} {
				d.expect("SELECT count(*) FROM "+table, rows)
			}
			d.expect("SELECT count(*), sum(amount) FROM payment", "16049|67416.51")
			d.expect("TABLE sales_by_store", "Woodridge,Australia|Jon Stephens|33726.77\nLethbridge,Canada|Mike Hillyer|33679.79")
			d.expect("SELECT sum(amount) - 33726.77 - 33679.79 FROM payment WHERE rental_id IS NOT NULL", "0.00")
			d.expect("SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND convalidated", "22")
			d.expect("SELECT substr(picture, 2, 3) FROM staff WHERE staff_id = 1", `\x504e47`)
			d.expect("SELECT film_id, rating FROM film, MATCH((title, description), 'academy dinosaur') LIMIT 1", "1|PG")
			d.expect("INSERT INTO actor (first_name, last_name) VALUES ('A', 'B') RETURNING actor_id", "201")
		})
	}
}

func TestCSVSpectrum(t *testing.T) {
	paths, d := dataSet(t, "csv-spectrum/csvs/*.csv"), newDatabase(t)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		d.each(name, func(d *database) {
			d.load(d.read(path), Options{})
			require.JSONEq(d, d.read(dataSet(t, "csv-spectrum/json/"+name+".json")[0]),
				d.query("SELECT jsonb_agg((SELECT jsonb_object_agg(key, value) FROM jsonb_each_text(to_jsonb(t)))) FROM t"))
		})
	}
}

// Each line of testdata/pg-copy.tsv has a file, its columns, and the SHA-256 of
// the sorted lines that PostgreSQL 17 gives for COPY TO after COPY FROM. Geometric values are text there.
func TestPostgresCopyFiles(t *testing.T) {
	d := newDatabase(t)
	for line := range strings.Lines(d.read("testdata/pg-copy.tsv")) {
		c := strings.Split(strings.TrimSpace(line), "\t")
		content := d.read(dataSet(t, "pg-copy/"+c[0]+".data")[0])
		d.each(c[0], func(d *database) {
			d.query("CREATE TABLE t (" + c[1] + ")")
			must(d.conn.PgConn().CopyFrom(d.Context(), strings.NewReader(content), "COPY t FROM STDIN"))
			var out strings.Builder
			must(d.conn.PgConn().CopyTo(d.Context(), &out, "COPY t TO STDOUT"))
			sorted := strings.Join(slices.Sorted(strings.Lines(out.String())), "")
			require.Equal(d, c[2], fmt.Sprintf("%x", sha256.Sum256([]byte(sorted))))
		})
	}
}
