package differ

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// statement is generated SQL, with how to compare its answers.
type statement struct {
	sql                            string
	ordered, writes, optionalIndex bool
}

// kind is the type of a generated column or expression, by its SQL name.
type kind string

const (
	integer   kind = "int"
	bigint    kind = "bigint"
	numeric   kind = "numeric"
	float     kind = "float8"
	text      kind = "text"
	boolean   kind = "bool"
	date      kind = "date"
	timestamp kind = "timestamp"
	array     kind = "int[]"
	jsonb     kind = "jsonb"
)

var kinds = []kind{integer, integer, integer, integer, bigint, numeric, float, text, text, boolean, date, timestamp, array, jsonb}

// column is something that an expression may read.
type column struct {
	name string
	kind kind
}

// table is a table, a view or a common table. A stored one starts with the key id.
type table struct {
	name    string
	columns []column
	large   bool
}

type generator struct {
	*rand.Rand
	stored, readable []table
	names            int
	// largeLeft is how many more large tables the statement may read.
	largeLeft  int
	statements []statement
}

func generate(seed uint64, statements int) []statement {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for range 3 + g.IntN(3) {
		g.createTable()
	}
	g.createView()
	for range statements {
		g.names, g.largeLeft = 0, 1
		switch roll := g.IntN(100); {
		case roll < 15:
			g.writeAndRead()
		case roll < 18:
			g.transaction()
		case roll < 23:
			g.add(statement{sql: g.riskyQuery()})
		case roll < 28:
			g.add(statement{sql: g.mistypedQuery()})
		default:
			g.add(g.topQuery())
		}
	}
	return g.statements
}

func (g *generator) add(s statement) { g.statements = append(g.statements, s) }

func (g *generator) write(format string, args ...any) {
	g.add(statement{sql: fmt.Sprintf(format, args...), writes: true})
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) maybe(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func list[T any](items []T, show func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = show(item)
	}
	return strings.Join(texts, ", ")
}

func names(columns []column) string { return list(columns, func(c column) string { return c.name }) }

func (g *generator) createTable() {
	t := table{name: fmt.Sprint("t", len(g.stored)), columns: []column{{"id", integer}, {"k", integer}}, large: g.chance(25)}
	definitions := []string{"id int PRIMARY KEY", "k int"}
	if len(g.stored) > 0 && g.chance(50) && !t.large {
		actions := []string{"CASCADE", "SET NULL", "NO ACTION", "RESTRICT"}
		definitions[1] += fmt.Sprintf(" REFERENCES t0 ON DELETE %s ON UPDATE %s", oneOf(g, actions...), oneOf(g, actions...))
	}
	for i := range 3 + g.IntN(5) {
		c := column{fmt.Sprint("c", i), oneOf(g, kinds...)}
		declared := string(c.kind)
		if c.kind == numeric {
			declared = "numeric(12,2)"
		}
		t.columns, definitions = append(t.columns, c), append(definitions, c.name+" "+declared+g.maybe(20, " DEFAULT "+g.literal(c.kind)))
	}
	if g.chance(30) {
		definitions = append(definitions, "CHECK (id <> 77)")
	}
	g.write("CREATE TABLE %s (%s)", t.name, strings.Join(definitions, ", "))
	g.stored, g.readable = append(g.stored, t), append(g.readable, t)
	g.fill(t)
	for range g.IntN(4) {
		g.createIndex(t)
	}
}

func (g *generator) fill(t table) {
	rows := oneOf(g, 0, 1, 6, 12, 12, 20, 20)
	if t.name == "t0" {
		rows = 20
	}
	for id := range rows {
		g.write("INSERT INTO %s VALUES %s", t.name, g.row(t, id))
	}
	if t.large { // more than one batch, and enough for indexes to pay
		g.write("INSERT INTO %s SELECT id + 100 * n, (k + n) %% 50, %s FROM %[1]s, generate_series(1, 200) n", t.name, names(t.columns[2:]))
	}
}

func (g *generator) row(t table, id int) string {
	return fmt.Sprintf("(%d, %s, %s)", id, oneOf(g, "NULL", fmt.Sprint(g.IntN(8)), fmt.Sprint(g.IntN(20)), fmt.Sprint(g.IntN(20))),
		list(t.columns[2:], func(c column) string {
			if g.chance(15) {
				return oneOf(g, "NULL", "NULL", "DEFAULT")
			}
			return g.literal(c.kind)
		}))
}

func (g *generator) createIndex(t table) {
	keys := slices.Clone(t.columns[1:])
	g.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	sql := fmt.Sprintf("CREATE INDEX ON %s (%s)", t.name, list(keys[:1+g.IntN(2)], func(c column) string {
		if c.kind == text && g.chance(30) {
			return "lower(" + c.name + ")"
		}
		return c.name + g.direction()
	}))
	g.add(statement{sql: sql + g.maybe(15, " WHERE k IS NOT NULL"), writes: true, optionalIndex: true})
}

func (g *generator) createView() {
	view := table{name: "v", columns: g.someColumns()}
	g.write("CREATE VIEW v (%s) AS %s", names(view.columns), g.query(view.columns, nil, 1))
	g.readable = append(g.readable, view)
}
