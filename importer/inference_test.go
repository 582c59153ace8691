package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInferenceLosesNothing(t *testing.T) {
	d := newDatabase(t)
	// Each case has two values as the file spells them, the type, and the values if they read otherwise.
	for _, c := range [][]string{
		{"12345", "01234", "text"},
		{"1", "9223372036854775807", "bigint"},
		{"1", "123456789012345678901234567890", "numeric"},
		{"2", "0.10000000000000000000010", "numeric"},
		{"1.5e3", "2", "numeric", "1500", "2"},
		{"12E3", "2", "text"},
		{"821012345678", "+821012345678", "text"},
		{"192.168.100.200", "10.100.200.100", "text"},
		{"1.50", "n/a", "text"},
		{"1.5", `"2,5"`, "text", "1.5", "2,5"},
		{"TRUE", "false", "boolean", "t", "f"},
		{"1 March 2024", "soon", "text"},
		{"2024-02-29", "2023-02-29", "text"},
		{"03.11.21", "15.07.30", "text"},
		{"2024-03-01", "2024-03-01 9:30 PM", "timestamp without time zone", "2024-03-01 00:00:00", "2024-03-01 21:30:00"},
		{"2024-03-01T09:00:00+09:00", "2024-03-01T00:00:00.5Z", "timestamp with time zone", "2024-03-01 00:00:00+00", "2024-03-01 00:00:00.5+00"},
		{"10/Oct/2000:13:55:36 -0700", "2024-03-01 09:00 KST", "timestamp with time zone", "2000-10-10 20:55:36+00", "2024-03-01 00:00:00+00"},
		{"25.03.2024 14:30 Uhr", "2024-03-01 2:30 p.m.", "timestamp without time zone", "2024-03-25 14:30:00", "2024-03-01 14:30:00"},
		{"2024-03-01 09:00 KST", "2024-03-01 09:00 CST", "text"},
		{"2024-03-01T09:00:00+09:00", "2024-03-01T09:00:00", "text"},
		{"2024-03-01T09:00:00", "2024-03-01T09:00:00.123456789", "text"},
		{"02/01/2024", "13/01/2024", "date", "2024-01-02", "2024-01-13"},
		{"1.234", `"2,05"`, "numeric", "1234", "2.05"},
		{"1", "-inf", "numeric", "1", "-Infinity"},
		{"inf", "inf", "text"},
		{"1 juin 2024", "1 jui 2024", "text"},
		{`"[1.5, 2]"`, "[0. -1e-3]", "vector(2)", "[1.5,2]", "[0,-0.001]"},
		{`"[1.5, 2]"`, "[1.5]", "text", "[1.5, 2]", "[1.5]"},
	} {
		want := c[0] + "\n" + c[1]
		if len(c) > 3 {
			want = c[3] + "\n" + c[4]
		}
		// The second value comes at once, or after the first plan is made.
		for _, repeats := range []int{1, sampleRows + 10} {
			d.each(c[1], func(d *database) {
				result := d.load("k,x\n"+strings.Repeat("a,"+c[0]+"\n", repeats)+"b,"+c[1]+"\n", Options{})
				require.EqualValues(d, repeats+1, result.Rows)
				require.Len(d, result.Statements, 1)
				d.expect("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'x'", c[2])
				d.expect("SET TIME ZONE 'UTC'; SELECT x FROM t GROUP BY k, x ORDER BY k", want)
			})
		}
	}
}

func TestJSONTypes(t *testing.T) {
	d := newDatabase(t)
	for _, c := range [][4]string{
		{`"007"`, `"8"`, "x text", "007\n8"},
		{`1.50`, `"x"`, "x text", "1.50\nx"},
		{`""`, `null`, "x text", "\nNULL"},
		{`["a,\"b",null]`, `[]`, "x text[]", `{"a,\"b",NULL}` + "\n{}"},
		{`[1,2]`, `[3,4]`, "x bigint[]", "{1,2}\n{3,4}"},
		{`[0.5,1]`, `[0,0.25]`, "x vector(2)", "[0.5,1]\n[0,0.25]"},
		{`[37.56651234,126.978]`, `[1,2]`, "x numeric[]", "{37.56651234,126.978}\n{1,2}"},
		{`{"a":1.0}`, `"b"`, "x jsonb", `{"a": 1.0}` + "\n" + `"b"`},
	} {
		d.each(c[0], func(d *database) {
			d.load(`{"x":`+c[0]+"}\n"+`{"x":`+c[1]+"}\n", Options{})
			d.expectTable(c[2], c[3])
		})
	}
	d.each("ids", func(d *database) {
		d.load(`{"embedded_ids":[123456789,2],"xmin":1}`, Options{})
		d.expectTable("embedded_ids bigint[], xmin_ bigint", "{123456789,2}|1")
	})
	for last, sqlType := range map[string]string{
		"0.12345678901234": "vector(41)", "21.35": "vector(41)", "126.97812345": "numeric[]", "1700000000.25": "numeric[]", "1e39": "numeric[]",
	} {
		d.each(last, func(d *database) {
			d.load(`{"x":[`+strings.Repeat("0.1234567, ", 40)+last+"]}", Options{})
			d.expect("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'x'", sqlType)
		})
	}
	d.each("late key", func(d *database) {
		d.load(strings.Repeat(`{"a":1}`+"\n", 3*sampleRows)+`{"b":true}`, Options{})
		d.expect("SELECT count(*), count(a), count(b) FROM t", "12289|12288|1")
	})
}

func TestExistingTable(t *testing.T) {
	d := newDatabase(t)
	d.query(`CREATE TABLE t (id serial PRIMARY KEY, "FirstName" text, n int, day date, tags text[], lang text DEFAULT 'ko')`)
	d.load("first name;N;DAY;Tags\nKim;1 200;1-Mar-24;[\"a\"]\nLee;12,0;2024-03-02 00:00;{b}\n", Options{})
	d.load(`{"id":7,"lang":null,"n":"3"}`+"\n"+`{"tags":"c"}`+"\n{}", Options{})
	d.query("INSERT INTO t DEFAULT VALUES")
	d.expect("SELECT * FROM t", "1|Kim|1200|2024-03-01|{a}|ko\n2|Lee|12|2024-03-02|{b}|ko\n7|NULL|3|NULL|NULL|NULL\n"+
		"3|NULL|NULL|NULL|{c}|ko\n4|NULL|NULL|NULL|NULL|ko\n8|NULL|NULL|NULL|NULL|ko")

	for content, message := range map[string]string{
		"n,colour\n1,red\n": `column "colour": table t has no such column`,
		strings.Repeat(`{"n":1}`+"\n", 5000) + `{"z":1}`: `line 5001, column "z": table t has no such column`,
		`{"n":"1,200"}`:               "--decimal",
		"n\n1.5\n":                    `line 2, column "n": invalid input syntax for type integer`,
		"day\n2024-03-01 10:00\n":     "has a time of day",
		"day\n2024-03-01 10:00 CST\n": "has a time of day",
		"day\nMon 01/02/2024 CST\n":   "is not a date",
		"day\ntoday\n":                "is not a date",
		"n\n25.000\n":                 "--decimal",
		"day\n03.11.21\n":             "--date-order",
	} {
		_, err := d.try(content, Options{})
		require.ErrorContains(t, err, message)
	}
	_, err := d.try("at\n2024-03-01 10:00 CST\n", Options{Table: "u", Types: map[string]string{"at": "timestamp"}})
	require.ErrorContains(t, err, "has a time zone")
	d.load("n,colour\n1,red\n", Options{Ignore: []string{"Colour"}})
	d.expect("SELECT count(*) FROM t", "7")
}

func TestSeveralFilesShareATable(t *testing.T) {
	d := newDatabase(t)
	d.file("a.csv", "id,Full Name\n"+strings.Repeat("1,x\n", sampleRows+1))
	d.file("b.tsv", "full name\tage\tID\ny\t3\t2\n")
	_, err := d.run(Options{Paths: []string{d.dir}, Table: "T"})
	require.NoError(t, err)
	d.expect("SELECT DISTINCT * FROM t ORDER BY id", "1|x|NULL\n2|y|3")
}

func TestIndexGivesAQueryThatFinds(t *testing.T) {
	d := newDatabase(t)
	for range 2 {
		result, err := d.run(Options{Paths: []string{"../examples/tickets.csv"}, Index: true})
		require.NoError(t, err)
		require.Contains(t, d.query(result.Query), "환불을 요청한")
	}
	d.expect("SELECT count(*) FROM pg_indexes WHERE tablename = 'tickets'", "2")
}
