package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/importer/jsondoc"
)

func TestRowsInsideOneObject(t *testing.T) {
	const list = `[{"n":1,"s":"\uc0ac\/","x":1.5},{"n":2,"s":"NaN","x":NaN}]`
	d := newDatabase(t)
	for name, content := range map[string]string{
		"Python":  list,
		"columns": `{"n":{"0":1,"1":2},"s":{"0":"\uc0ac\/","1":"NaN"},"x":{"0":1.5,"1":null}}`,
		"index":   `{"0":{"n":1,"s":"\uc0ac\/","x":1.5},"1":{"n":2,"s":"NaN","x":null}}`,
		"split":   `{"columns":["n","s","x"],"index":[0,1],"data":[[1,"\uc0ac\/",1.5],[2,"NaN",null]]}`,
		"table": `{"schema":{"fields":[{"name":"index"},{"name":"n"},{"name":"s"},{"name":"x"}],"primaryKey":["index"]},` +
			`"data":[{"index":0,"n":1,"s":"\uc0ac\/","x":1.5},{"index":1,"n":2,"s":"NaN","x":null}]}`,
		"data":      "// saved\n{\n \"data\": " + list + "\n}\n",
		"only key":  `{"products":` + list + `}`,
		"page":      `{"products":` + list + `,"total":2,"errors":[]}`,
		"nested":    `{"header":{"status":0},"response":{"found":2,"docs":` + list + `}}`,
		"two lists": `{"links":[{"rel":"next"}],"results":` + list + `}`,
	} {
		d.each(name, func(d *database) {
			const columns, rows = "n bigint, s text, x numeric", "1|사/|1.5\n2|NaN|NULL"
			d.load(content, Options{})
			d.expectTable(columns, rows)
			d.query("TRUNCATE t")
			d.load(content, Options{})
			d.expectTable(columns, rows)
		})
	}
	d.each("pages", func(d *database) {
		d.file("1.json", `{"data":[`+strings.Repeat(`{"n":1,"s":"NaN \" -Infinity"},`, 3*sampleRows)+`{"n":1.5}]}`)
		d.file("2.json", `{"data":[]}`)
		must(d.run(Options{Paths: []string{d.dir}, Table: "t"}))
		d.expect("SELECT n, s, count(*) FROM t GROUP BY 1, 2 ORDER BY 1", `1|NaN " -Infinity|12288`+"\n1.5|NULL|1")
	})
}

func TestOneObject(t *testing.T) {
	d := newDatabase(t)
	orient := func(o jsondoc.Orient) Options { return Options{Layout: jsondoc.Layout{Orient: o}} }
	const labelled, shop = `{"a":{"u":1,"v":2},"b":{"u":3,"v":4}}`, `{"name":"x","staff":[{"n":1},{"n":2}]}`
	for _, c := range []struct {
		content, doubt string
		settled        Options
		columns, rows  string
	}{
		{labelled, "--orient columns", orient(jsondoc.Columns), "index text, a bigint, b bigint", "u|1|3\nv|2|4"},
		{labelled, "--orient index", orient(jsondoc.Index), "index text, u bigint, v bigint", "a|1|2\nb|3|4"},
		{`{"a":[1,2],"b":["x","y"]}`, "--orient columns", orient(jsondoc.Columns), "a bigint, b text", "1|x\n2|y"},
		{shop, "--rows staff", Options{Layout: jsondoc.Layout{List: "staff"}}, "n bigint", "1\n2"},
		{shop, "--format jsonl", Options{Lines: true}, "name text, staff jsonb", `x|[{"n": 1}, {"n": 2}]`},
		{shop + "\n" + shop, "", Options{Layout: jsondoc.Layout{List: "staff"}}, "n bigint", "1\n2\n1\n2"},
		{`{"s":{"7":"x","9":"y"}}`, "", Options{}, "index bigint, s text", "7|x\n9|y"},
		{`{"0":{"items":[{"n":1}]},"1":{"items":[]}}`, "", Options{}, "items jsonb", `[{"n": 1}]` + "\n[]"},
		{`{"0":1.5,"1":2}`, "", Options{}, "value numeric", "1.5\n2"},
		{`{"id":1,"items":[{"n":1}]}`, "", Options{}, "id bigint, items jsonb", `1|[{"n": 1}]`},
		{`{"user":{"name":"x"},"place":{"zip":1}}`, "", Options{}, "user jsonb, place jsonb", `{"name": "x"}|{"zip": 1}`},
		{`{"name":"x","items":[]}`, "", Options{}, "name text, items jsonb", "x|[]"},
		{`{"x":Infinity,"o":{"k":[NaN]}}` + "\n" + `{"x":1}`, "", Options{}, "x numeric, o jsonb", `Infinity|{"k": [null]}` + "\n1|NULL"},
	} {
		d.each(c.content, func(d *database) {
			if c.doubt != "" {
				_, err := d.try(c.content, Options{})
				require.ErrorContains(d, err, c.doubt)
			}
			d.load(c.content, c.settled)
			d.expectTable(c.columns, c.rows)
		})
	}
	for content, message := range map[string]string{shop: "has no such list", `{"data":[{"n":1},{"n"`: "after 1 row: invalid JSON", `{"data":[5]}`: "row 1: a row must be"} {
		_, err := d.try(content, Options{Table: "u", Layout: jsondoc.Layout{List: "data"}})
		require.ErrorContains(t, err, message)
	}
}
