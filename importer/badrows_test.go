package importer

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const strictTable = `
	CREATE TABLE IF NOT EXISTS shops (id int PRIMARY KEY);
	INSERT INTO shops VALUES (1) ON CONFLICT DO NOTHING;
	CREATE TABLE t (id int PRIMARY KEY, name text NOT NULL, n int CHECK (n > 0), shop int REFERENCES shops DEFERRABLE INITIALLY DEFERRED)`

func goodRows(from, to int) string {
	var rows strings.Builder
	for id := from; id < to; id++ {
		fmt.Fprintf(&rows, "%d,\"two\nlines\",1,1\n", id)
	}
	return rows.String()
}

var badRows = map[string]string{
	"-1,x,many,1":    `column "n": invalid input syntax for type integer: "many"`,
	"-2,,1,1":        `column "name": null value`,
	"3,x,1,1":        `column "id": duplicate key`,
	"-4,x,0,1":       `column "n": new row for relation "t" violates check constraint`,
	"-5,x,1,2":       `column "shop": insert or update on table "t" violates foreign key`,
	"-6,x":           `column "n": the value is missing`,
	"-7,x,1,1,more":  `the row has 5 fields`,
	"-8,a\x00b,1,1":  `column "name": the value has a NUL`,
	`-9,"a" b c,1,1`: `column "name": a quote opens`,
}

func TestBadRowIsNamedAndNothingStays(t *testing.T) {
	d := newDatabase(t)
	for row, message := range badRows {
		d.each(message, func(d *database) {
			d.query(strictTable)
			// A later fault that the client can see must not come first.
			_, err := d.try("id,name,n,shop\n"+goodRows(0, 2500)+row+"\n"+goodRows(2500, 2600)+"short\n", Options{})
			require.ErrorContains(d, err, "standard input, line 5002")
			require.ErrorContains(d, err, message)
			d.expect("SELECT count(*) FROM t", "0")
		})
	}
	d.each("definitions", func(d *database) {
		_, err := d.try("a\nsome words\n", Options{Index: true, Analyzer: "nope"})
		require.ErrorContains(d, err, "nope")
		d.expect("SELECT to_regclass('t')", "NULL")
	})
}

func TestRejectsHoldsEveryBadRow(t *testing.T) {
	d := newDatabase(t)
	d.query(strictTable)
	content, good := "id,name,n,shop\n", 0
	for row := range badRows {
		content, good = content+goodRows(good, good+700)+row+"\n", good+700
	}
	path := filepath.Join(d.dir, "bad.csv")
	result := d.load(content, Options{Rejects: path})
	require.EqualValues(t, good, result.Rows)
	require.EqualValues(t, len(badRows), result.Rejected)
	d.expect("SELECT count(*), min(id) FROM t", fmt.Sprint(good, "|0"))

	again, err := d.run(Options{Paths: []string{path}, Table: "t", Rejects: path + "2"})
	require.NoError(t, err)
	require.Zero(t, again.Rows, "no row is mended by being set aside")
	require.EqualValues(t, len(badRows), again.Rejected)

	for _, taken := range []string{path, d.file("notes.txt", "mine")} {
		_, err = d.run(Options{Paths: []string{path}, Table: "t", Rejects: taken})
		require.ErrorContains(t, err, "would overwrite")
	}
}

func TestRejectsAreSafeAndCanBeMended(t *testing.T) {
	d := newDatabase(t)
	const text = `=1+1,@a;'-b, "+c`
	for name, content := range map[string]string{
		"csv":  "s,n\n\"" + strings.ReplaceAll(text, `"`, `""`) + "\",many\n",
		"json": fmt.Sprintf(`{"s":%q,"n":"many"}`, text),
		"sql":  "INSERT INTO t VALUES ('" + strings.ReplaceAll(text, "'", "''") + "', 'many');",
	} {
		d.each(name, func(d *database) {
			d.query("CREATE TABLE t (s text, n int)")
			path := filepath.Join(d.dir, "bad."+name)
			d.load(content, Options{Rejects: path})
			require.NotRegexp(d, `(^|[,;\n])[ "]*[=+@-]`, strings.TrimPrefix(d.read(path), "--"))
			_, err := d.run(Options{Paths: []string{d.file("mended", strings.ReplaceAll(d.read(path), "many", "-5"))}, Table: "t"})
			require.NoError(d, err)
			d.expect("SELECT * FROM t", text+"|-5")
		})
	}
}

func TestBrokenJSONLineSparesItsNeighbours(t *testing.T) {
	d := newDatabase(t)
	content := "{\"a\":1}\n{\"a\":\n{\"a\":2}\n{\"a\":\"x}\n[5]\n{\"a\":1,\"a\":2}\n{\"a\":3} {\"a\":4}\n{\"a\":None}"
	_, err := d.try(content, Options{})
	require.ErrorContains(t, err, `line 2, column "a": invalid JSON`)
	require.EqualValues(t, 5, d.load(content, Options{Rejects: filepath.Join(d.dir, "bad")}).Rejected)
	d.expectTable("a bigint", "1\n2\n3\n4")
	_, err = d.try(`[{"a":1},{"a":2}`, Options{})
	require.ErrorContains(t, err, "cut short")
}

func TestRowsMayReferToLaterRows(t *testing.T) {
	d := newDatabase(t)
	d.query("CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t, pad text)")
	pad := strings.Repeat("x", 600<<10) // so that the rows go in different chunks
	result := d.load(fmt.Sprintf("id,boss,pad\n1,4,%[1]s\n2,9,%[1]s\n3,1,%[1]s\n5,,%[1]s\n4,,%[1]s\n", pad), Options{Rejects: filepath.Join(d.dir, "bad")})
	require.EqualValues(t, 1, result.Rejected)
	d.expect("SELECT id FROM t ORDER BY id", "1\n3\n4\n5")
}

func TestInterruptLeavesNothing(t *testing.T) {
	d := newDatabase(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	quiet, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	job, err := Open(ctx, Options{
		Paths: []string{"-"}, Table: "t", Rejects: filepath.Join(d.dir, "bad"),
		Stdin: io.MultiReader(strings.NewReader("a,b,c,d\n"+goodRows(0, 100_000)), quiet),
		Progress: func(stage string, done, _ int64) {
			if stage == "Loading" && done > 1<<20 {
				interrupt()
			}
		},
	})
	require.NoError(t, err)
	_, err = job.Run(ctx, d.conn)
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, job.Close())
	require.Empty(t, must(os.ReadDir(d.dir)))
	d.logIn("dowse")
	d.expect("SELECT to_regclass('t')", "NULL")
}

func TestOrdinaryRoleImports(t *testing.T) {
	d := newDatabase(t)
	d.query("CREATE ROLE loader LOGIN; GRANT CREATE ON SCHEMA public TO loader; CREATE TABLE t (a int); GRANT INSERT ON t TO loader; CREATE TABLE shut (a int)")
	d.logIn("loader")
	require.EqualValues(t, 1, d.load("a\n1\n", Options{}).Rows)
	require.Contains(t, d.query(d.load("a\nsome words\n", Options{Table: "own", Index: true}).Query), "some words")
	_, err := d.try("a\n1\n", Options{Table: "shut", Rejects: filepath.Join(d.dir, "bad")})
	require.ErrorContains(t, err, "permission denied")
}
