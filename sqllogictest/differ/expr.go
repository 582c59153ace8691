package differ

import (
	"fmt"
	"regexp"
	"strings"
)

// forms lists the expressions of each kind, none of which can fail. {int} stands
// for an expression of that kind, {T} for one of a kind chosen once for the form,
// {same} for the form's own kind and {op} for a comparison.
var forms = map[kind][]string{
	integer: {
		"({int} + {int})", "({int} - {int})", "({int} * {int} % 100)", "({int} / 3)", "({int} % 4)", "(- {int})", "abs({int})",
		"length({text})", "strpos({text}, {text})", "({bool})::int", "({date} - {date})", "cardinality({int[]})", "({int[]})[{int}]",
		"({bigint})::int", "({numeric})::int", "({float8})::int", "({int} & {int})", "array_position({int[]}, {int})",
		"extract(day from {date})::int",
	},
	bigint:  {"({bigint} + {int})", "({int})::bigint", "({bigint} * {bigint} % 1000)", "({bigint} / 2)"},
	numeric: {"({numeric} + {int})", "({numeric} - {numeric})", "({numeric} * {numeric} % 500)", "round({numeric}, 1)", "floor({numeric})", "({int})::numeric", "round({numeric} / 7, 2)"},
	float:   {"({float8} + {float8})", "({float8} - {int})", "({float8} * 2)", "({int})::float8", "ceil({float8})", "abs({float8})"},
	text: {
		"({text} || {text})", "upper({text})", "lower({text})", "substr({text}, 2)", "left({text}, {int})", "replace({text}, 'a', {text})",
		"({int})::text", "btrim({text}, 'ab')", "concat({int}, {text})", "({jsonb} ->> 'a')", "array_to_string({int[]}, '-')",
		"to_char({date}, 'YYYY/MM')", "reverse({text})", "split_part({text}, 'a', 1)", "({bool})::text", "jsonb_typeof({jsonb})",
	},
	boolean: {
		"({T} {op} {T})", "({T} {op} {T})", "({T} = {T})", "({int} {op} {int})", "({int} = {int})", "({int} {op} {bigint})", "({numeric} {op} {int})",
		"({float8} {op} {int})", "({date} {op} {timestamp})", "({bool} AND {bool})", "({bool} OR {bool})", "({bool} OR {bool})", "(NOT {bool})", "({T} IS NULL)",
		"({T} IS NOT NULL)", "({T} IS DISTINCT FROM {T})", "({T} IS NOT DISTINCT FROM {T})", "({T} BETWEEN {T} AND {T})", "({int} IN (1, 2, 3, 5, 8))",
		"({int} NOT IN ({int}, {int}))", "({text} IN ('a', 'ab', NULL))", "({int} {op} ANY ({int[]}))", "({int} {op} ALL ({int[]}))", "({text} LIKE '%a%')",
		"({text} ILIKE 'A_%')", "({text} ~ '^[a-c]+$')", "({bool} IS TRUE)", "({bool} IS NOT FALSE)", "({int[]} && {int[]})", "({int[]} @> {int[]})",
		"({jsonb} ? 'a')", "({jsonb} @> {jsonb})", "(({int}, {text}) {op} ({int}, {text}))",
	},
	date:      {"({date} + {int} % 50)", "({timestamp})::date"},
	timestamp: {"({timestamp} + {int} % 50 * interval '1 hour')", "date_trunc('month', {timestamp})", "({date})::timestamp", "({date} + interval '1 month')"},
	array:     {"ARRAY[{int}, {int}]", "({int[]} || {int})", "({int[]})[1:2]", "array_remove({int[]}, {int})"},
	jsonb:     {"jsonb_build_object('a', {int}, 'b', {text})", "to_jsonb({int[]})", "({jsonb} -> 'b')", "to_jsonb({text})"},
}

var commonForms = []string{
	"CASE WHEN {bool} THEN {same} ELSE {same} END", "CASE {int} WHEN 1 THEN {same} WHEN {int} THEN {same} END",
	"coalesce({same}, {same})", "nullif({same}, {same})", "greatest({same}, {same})",
}

// riskyForms may fail, each in only one way.
var riskyForms = []string{
	"{int} / {int}", "{numeric} % {numeric}", "({text})::int", "{int} * 1000000000", "({int} * 5000)::smallint", "sqrt({float8})",
	"({numeric})::numeric(2,1)", "substr({text}, 1, {int})", "({text})::date", "({text})::bool", "({jsonb})::int", "ln({int}) > 1",
	"jsonb_array_length({jsonb})", "{numeric} / {int}", "{float8} / {int}", "({text})::jsonb", "make_date(2020, {int}, 1)",
}

var hole = regexp.MustCompile(`\{[^}]+\}`)

func (g *generator) literal(k kind) string {
	number := oneOf(g, g.IntN(4), g.IntN(10), g.IntN(30)-10)
	switch k {
	case integer:
		return fmt.Sprintf("(%d)", number)
	case numeric, float:
		return fmt.Sprintf("(%.2f)::%s", float64(number)*oneOf(g, 1, 0.25), k)
	case text:
		return "'" + oneOf(g, "", "a", "ab", "b", "Abc", "ba", "c a", "환불", "é", "12") + "'::text"
	case boolean:
		return oneOf(g, "true", "false")
	case date:
		return fmt.Sprintf("date '2024-%02d-%02d'", 1+g.IntN(3), oneOf(g, 1, 15, 29))
	case timestamp:
		return fmt.Sprintf("timestamp '2024-%02d-01 %02d:00'", 1+g.IntN(3), 6*g.IntN(3))
	case array:
		return "'" + oneOf(g, "{}", "{1}", "{1,2}", "{3,1,2}", "{2,NULL}") + "'::int[]"
	case jsonb:
		return "'" + oneOf(g, `{}`, `{"a": 1}`, `{"a": "x", "b": [1, 2]}`, `[1, 2]`, `null`, `3`, `{"b": {"a": true}}`) + "'::jsonb"
	}
	return fmt.Sprintf("(%d)::%s", number, k)
}

// canonical makes values that compare equal look alike, so that it does not matter
// which of them a DISTINCT keeps, and keeps them too small to overflow.
func canonical(k kind, sql string) string {
	switch k {
	case integer, bigint:
		return "(" + sql + " % 1000)"
	case numeric:
		return "round(" + sql + " % 1000, 2)"
	case float:
		return "((" + sql + ")::numeric % 1000)::float8"
	case text:
		return "left(" + sql + ", 20)"
	}
	return sql
}

// pick returns one of the scope's columns of a kind.
func (g *generator) pick(k kind, scope []column) (string, bool) {
	var found []string
	for _, c := range scope {
		if c.kind == k {
			found = append(found, c.name)
		}
	}
	if len(found) == 0 {
		return "", false
	}
	return oneOf(g, found...), true
}

// kindIn favours the kinds that the scope has.
func (g *generator) kindIn(scope []column) kind {
	if len(scope) > 0 && g.chance(85) {
		return oneOf(g, scope...).kind
	}
	return oneOf(g, kinds...)
}

// expr returns an expression that nests at most depth deep. From depth 2 on it may
// hold subqueries.
func (g *generator) expr(k kind, scope []column, depth int) string {
	if depth == 0 || g.chance(30) && k != boolean {
		if name, ok := g.pick(k, scope); ok && g.chance(75) {
			return name
		}
		if g.chance(4) {
			return "NULL::" + string(k)
		}
		return g.literal(k)
	}
	if depth >= 2 && (g.chance(8) || k == boolean && g.chance(25)) {
		return g.subquery(k, scope, depth-2)
	}
	if g.chance(15) {
		return g.fillForm(oneOf(g, commonForms...), k, scope, depth-1)
	}
	return g.fillForm(oneOf(g, forms[k]...), k, scope, depth-1)
}

func (g *generator) fillForm(form string, same kind, scope []column, depth int) string {
	chosen := g.kindIn(scope)
	return hole.ReplaceAllStringFunc(form, func(name string) string {
		switch name = strings.Trim(name, "{}"); name {
		case "op":
			return g.comparison()
		case "T":
			return g.expr(chosen, scope, depth)
		case "same":
			return g.expr(same, scope, depth)
		}
		return g.expr(kind(name), scope, depth)
	})
}

func (g *generator) comparison() string { return oneOf(g, "=", "<>", "<", "<=", ">", ">=") }

func (g *generator) subquery(k kind, outer []column, depth int) string {
	// It may run once for each outer row, so it reads no large table.
	defer func(left int) { g.largeLeft = left }(g.largeLeft)
	g.largeLeft = 0
	scope := oneOf(g, outer, outer, nil)
	one := func(k kind) string { return g.query([]column{{g.newName("x"), k}}, scope, depth) }
	switch compared := g.kindIn(outer); {
	case k == array:
		return "ARRAY(SELECT * FROM (" + one(integer) + ") s ORDER BY 1 LIMIT 5)"
	case k != boolean:
		return "(SELECT * FROM (" + one(k) + ") s ORDER BY 1" + g.direction() + " LIMIT 1)"
	case g.chance(45):
		return "(" + g.maybe(40, "NOT ") + "EXISTS (" + one(compared) + "))"
	default:
		test := oneOf(g, "IN", "IN", "NOT IN", g.comparison()+" ANY", g.comparison()+" ALL")
		return "(" + g.expr(compared, outer, 0) + " " + test + " (" + one(compared) + "))"
	}
}

// riskyQuery evaluates an expression that may fail on every row of a table.
func (g *generator) riskyQuery() string {
	t := oneOf(g, g.stored...)
	return fmt.Sprintf("SELECT %s FROM %s WHERE id = %d", g.fillForm(oneOf(g, riskyForms...), "", t.columns, 0), t.name, g.IntN(12))
}

// mistypedQuery gives a form operands of the wrong kinds, or misuses a name. It
// returns no rows, so that only the binder can fail.
func (g *generator) mistypedQuery() string {
	t := oneOf(g, g.stored...)
	sql := hole.ReplaceAllStringFunc(oneOf(g, forms[oneOf(g, kinds...)]...), func(name string) string {
		if name == "{op}" {
			return g.comparison()
		}
		return oneOf(g, t.columns...).name
	})
	misuse := g.maybe(25, oneOf(g, " GROUP BY k", " AND count(*) > 0", " AND nothing", " ORDER BY 2", " AND k", " UNION SELECT 1, 2", " AND t9.id = 1"))
	return fmt.Sprintf("SELECT %s FROM %s WHERE id < -1%s", sql, t.name, misuse)
}
