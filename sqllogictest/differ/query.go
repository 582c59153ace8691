package differ

import (
	"fmt"
	"slices"
	"strings"
)

func qualified(alias string, columns []column) []column {
	scope := slices.Clone(columns)
	for i := range scope {
		scope[i].name = alias + "." + scope[i].name
	}
	return scope
}

func (g *generator) someColumns() []column {
	columns := []column{{g.newName("x"), integer}}
	for range g.IntN(3) {
		columns = append(columns, column{g.newName("x"), oneOf(g, kinds...)})
	}
	return columns
}

func (g *generator) direction() string {
	return oneOf(g, "", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")
}

func (g *generator) totalOrder(columns int) string {
	return " ORDER BY " + list(g.Perm(columns), func(i int) string { return fmt.Sprint(i+1, g.direction()) })
}

func (g *generator) page() string {
	return fmt.Sprintf(" LIMIT %d%s", g.IntN(12), g.maybe(30, fmt.Sprint(" OFFSET ", g.IntN(4))))
}

func (g *generator) topQuery() statement {
	if g.chance(15) {
		return statement{sql: g.indexedQuery(), ordered: true}
	}
	columns := g.someColumns()
	sql := g.query(columns, nil, 1+g.IntN(2))
	if g.chance(30) {
		return statement{sql: "SELECT * FROM (" + sql + ") q" + g.totalOrder(len(columns)), ordered: true}
	}
	return statement{sql: sql}
}

// indexedQuery has the conditions and orders that an index can serve.
func (g *generator) indexedQuery() string {
	t := oneOf(g, g.stored...)
	conditions := []string{"true"}
	for range g.IntN(3) {
		c := oneOf(g, t.columns...)
		conditions = append(conditions, oneOf(g, c.name+" = "+g.literal(c.kind), c.name+" "+g.comparison()+" "+g.literal(c.kind),
			g.literal(c.kind)+" < "+c.name, c.name+" IS NULL", c.name+" IN ("+g.literal(c.kind)+", "+g.literal(c.kind)+")",
			c.name+" BETWEEN "+g.literal(c.kind)+" AND "+g.literal(c.kind)))
	}
	from, key := " FROM "+t.name+" WHERE "+strings.Join(conditions, " AND "), oneOf(g, t.columns...)
	if g.chance(20) {
		return "SELECT " + oneOf(g, "min(id)", "max(id)", "min(k)", "max(k)") + from
	}
	if g.chance(50) {
		return "SELECT " + key.name + from + " ORDER BY 1" + g.direction() + g.page()
	}
	return "SELECT *" + from + " ORDER BY " + g.maybe(50, key.name+g.direction()+", ") + "id" + g.direction() + g.maybe(70, g.page())
}

// query returns a query with the given result, which may read the outer columns.
func (g *generator) query(result, outer []column, depth int) string {
	roll := g.IntN(100)
	switch {
	case depth > 0 && roll < 10:
		return fmt.Sprintf("(%s) %s%s (%s)", g.query(result, outer, depth-1), oneOf(g, "UNION", "INTERSECT", "EXCEPT"),
			g.maybe(50, " ALL"), g.query(result, outer, depth-1))
	case depth > 0 && roll < 20:
		return g.with(result, outer, depth)
	case roll > 88:
		return "(" + g.selection(result, outer, depth) + g.totalOrder(len(result)) + g.page() + ")"
	}
	return g.selection(result, outer, depth)
}

func (g *generator) with(result, outer []column, depth int) string {
	left := g.largeLeft
	g.largeLeft = 0 // it may be read several times
	common := table{name: g.newName("w"), columns: g.someColumns()}
	definition := oneOf(g, "", "", "MATERIALIZED ") + "(" + g.query(common.columns, outer, depth-1) + ")"
	if g.chance(25) {
		common.columns = []column{{"n", integer}, {"level", integer}}
		definition = fmt.Sprintf("(SELECT %s, 0 UNION%s SELECT e.k, level + 1 FROM %s JOIN %s e ON e.id = n WHERE level < 4)",
			g.expr(integer, outer, 0), g.maybe(50, " ALL"), common.name, oneOf(g, g.stored...).name)
	}
	defer func(readable []table) { g.readable = readable }(g.readable)
	g.readable, g.largeLeft = append(slices.Clone(g.readable), common, common, common), left
	return fmt.Sprintf("(WITH RECURSIVE %s (%s) AS %s %s)", common.name, names(common.columns), definition, g.selection(result, outer, depth))
}

func (g *generator) selection(result, outer []column, depth int) string {
	from, own := g.from(outer, depth)
	scope := slices.Concat(own, own, outer)
	var conditions []string
	if mine, ok := g.pick(integer, own); ok && len(outer) > 0 && g.chance(70) {
		conditions = append(conditions, mine+" = "+g.expr(integer, outer, 0))
	}
	if g.chance(55) {
		conditions = append(conditions, g.expr(boolean, scope, 1+g.IntN(depth+1)))
	}
	if len(conditions) > 0 {
		from += " WHERE " + strings.Join(conditions, " AND ")
	}
	switch roll := g.IntN(100); {
	case roll < 25:
		return g.grouped(result, own, from)
	case roll < 37:
		return "SELECT " + g.selectList(result, append(scope, g.windows(own)...), 1) + from
	case roll < 42 && len(result) > 1:
		// The key is a column of its own, so that it is the same in both clauses.
		inner := "SELECT " + g.selectList(result, scope, 1) + from
		return fmt.Sprintf("(SELECT DISTINCT ON (%s) * FROM (%s) d ORDER BY %s)", result[0].name, inner, names(result))
	}
	return "SELECT " + g.maybe(15, "DISTINCT ") + g.selectList(result, scope, depth) + from
}

func (g *generator) selectList(result, scope []column, depth int) string {
	return list(result, func(c column) string {
		// A plain column lets the planner see through the query.
		if name, ok := g.pick(c.kind, scope); ok && g.chance(50) && c.kind != numeric && c.kind != float {
			return name + " AS " + c.name
		}
		return canonical(c.kind, g.expr(c.kind, scope, depth)) + " AS " + c.name
	})
}

func (g *generator) from(outer []column, depth int) (string, []column) {
	sql, scope := g.source(outer, nil, depth)
	for range oneOf(g, 0, 0, 0, 1, 1, 2) {
		join := oneOf(g, "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		lateral := scope
		if join == "RIGHT JOIN" || join == "FULL JOIN" {
			lateral = nil
		}
		right, added := g.source(outer, lateral, depth)
		a, _ := g.pick(integer, scope)
		b, _ := g.pick(integer, added)
		scope = append(scope, added...)
		on := a + " = " + b
		// Postgres takes a full join only on an equality that it can hash.
		if extra := g.expr(boolean, scope, 1); join != "FULL JOIN" {
			on = oneOf(g, on, on, on, on+" AND "+extra, extra+" AND "+a+" BETWEEN "+b+" - 1 AND "+b)
		}
		sql += " " + join + " " + right + " ON " + on
	}
	return " FROM " + sql, scope
}

// source returns an item of FROM with at least one integer column.
func (g *generator) source(outer, lateral []column, depth int) (string, []column) {
	alias := g.newName("r")
	switch roll := g.IntN(100); {
	case roll < 25 && depth > 0:
		columns, keyword := g.someColumns(), ""
		if len(lateral) > 0 && g.chance(50) {
			defer func(left int) { g.largeLeft = left }(g.largeLeft)
			keyword, outer, g.largeLeft = "LATERAL ", slices.Concat(outer, lateral), 0
		}
		return keyword + "(" + g.query(columns, outer, depth-1) + ") " + alias, qualified(alias, columns)
	case roll > 93:
		call := oneOf(g, "generate_series(1, "+g.expr(integer, lateral, 0)+" % 5)", "unnest("+g.expr(array, lateral, 0)+")")
		return call + " WITH ORDINALITY " + alias + " (n, o)", qualified(alias, []column{{"n", integer}, {"o", bigint}})
	}
	candidates := slices.DeleteFunc(slices.Clone(g.readable), func(t table) bool { return t.large && g.largeLeft == 0 })
	if len(candidates) == 0 {
		return "(VALUES (1), (2), (NULL)) " + alias + " (n)", qualified(alias, []column{{"n", integer}})
	}
	t := oneOf(g, candidates...)
	if t.large {
		g.largeLeft--
	}
	return t.name + " " + alias, qualified(alias, t.columns)
}

// aggregates returns aggregates of the scope as columns, each followed by suffix.
func (g *generator) aggregates(scope []column, suffix func() string, windowed bool) []column {
	// Naming a column of the scope keeps an aggregate in this query.
	n, _ := g.pick(integer, scope)
	argument := func(k kind) string {
		return fmt.Sprintf("CASE WHEN %s IS DISTINCT FROM 3 THEN %s END", n, canonical(k, g.expr(k, scope, 1)))
	}
	call := func(format string, k kind) string {
		distinct := g.maybe(20, "DISTINCT ")
		if windowed {
			distinct = ""
		}
		return fmt.Sprintf(format, distinct+argument(k)) + g.maybe(20, " FILTER (WHERE "+n+" % 2 = 0)") + suffix()
	}
	extreme := oneOf(g, integer, text, date, numeric)
	columns := []column{
		{"(count(*)" + suffix() + " % 1000)::int", integer}, {call("count(%s)", g.kindIn(scope)), bigint},
		{"(" + call("sum(%s)", integer) + " % 1000)::int", integer}, {"round(" + call("avg(%s)", integer) + ", 2)", numeric},
		{call("sum(%s)", float), float}, {call("sum(%s)", numeric), numeric}, {call(oneOf(g, "min", "max")+"(%s)", extreme), extreme},
		{call(oneOf(g, "bool_and", "bool_or")+"(%s)", boolean), boolean},
	}
	if windowed {
		return columns
	}
	word := argument(text)
	return append(columns, column{"(array_agg(" + n + " ORDER BY " + n + g.direction() + "))[1:9]", array},
		column{"left(string_agg(" + word + ", ',' ORDER BY " + word + "), 30)", text})
}

func (g *generator) grouped(result, own []column, from string) string {
	var keys []column
	for range g.IntN(3) {
		keys = append(keys, oneOf(g, own...))
	}
	scope := slices.Concat(keys, keys, g.aggregates(own, func() string { return "" }, false))
	if len(keys) > 0 {
		from += " GROUP BY " + names(keys)
	}
	return "SELECT " + g.selectList(result, scope, 1) + from + oneOf(g, " HAVING count(*) >= 0", " HAVING count(*) > 1 OR "+g.expr(boolean, scope, 1))
}

// windows returns window functions as columns. Rows that tie in a ROWS order are
// alike in every column, so it does not matter which gets which value.
func (g *generator) windows(own []column) []column {
	n, _ := g.pick(integer, own)
	partition := g.maybe(70, "PARTITION BY "+oneOf(g, own...).name)
	total := " OVER (" + partition + " ORDER BY " + list(own, func(c column) string { return c.name + g.direction() })
	peers := " OVER (" + partition + " ORDER BY " + n + g.direction()
	frame := func() string {
		return " BETWEEN " + oneOf(g, "2 PRECEDING AND 1 FOLLOWING", "UNBOUNDED PRECEDING AND CURRENT ROW", "CURRENT ROW AND 3 FOLLOWING",
			"3 PRECEDING AND 1 PRECEDING", "1 FOLLOWING AND 2 FOLLOWING") + g.maybe(30, " EXCLUDE "+oneOf(g, "CURRENT ROW", "GROUP", "TIES")) + ")"
	}
	value := oneOf(g, own...)
	return append(g.aggregates(own, func() string {
		return oneOf(g, peers+")", " OVER ("+partition+")", total+" ROWS"+frame(), peers+oneOf(g, " RANGE", " GROUPS")+frame())
	}, true),
		column{oneOf(g, "rank()", "dense_rank()") + peers + ")", bigint}, column{"row_number()" + total + ")", bigint},
		column{"ntile(3)" + total + ")", integer},
		column{oneOf(g, "lag(", "lead(") + value.name + g.maybe(50, ", 2") + ")" + total + ")", value.kind},
		column{oneOf(g, "first_value("+value.name+")", "last_value("+value.name+")", "nth_value("+value.name+", 2)") + total + " ROWS" + frame(), value.kind})
}
