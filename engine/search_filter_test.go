package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

// A filter that is used again comes to be answered from value indexes. Whatever
// answers it, a search for everything must find what the WHERE alone finds.
func TestSearchFiltersEqualWhere(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	s.exec(`CREATE TABLE d (id int PRIMARY KEY, n int, x float8, flag bool, kind varchar(9), tags text[], meta jsonb, body text DEFAULT 'word');
		CREATE INDEX ON d USING bm25 (body);
		INSERT INTO d SELECT i, nullif(i * 7 % 50, 3), (ARRAY['NaN', '-0', '0', '2.5', NULL])[1 + i % 5]::float8, nullif(i % 3, 2) = 0, 'k' || i % 11,
			CASE WHEN i % 9 > 0 THEN ARRAY['t' || i % 5, 't' || i % 7, nullif('t' || i % 4, 't0')] END,
			CASE WHEN i % 13 > 0 THEN jsonb_build_object('a', i % 6, 'b', CASE WHEN i = 4000 THEN 'text' ELSE (i % 4)::text END, 'c', ARRAY[i % 3]) ELSE '[1]' END
		FROM generate_series(1, 5000) i`)
	random := rand.New(rand.NewPCG(1, 1))
	number := func(n int) func() any { return func() any { return random.IntN(n) } }
	text := func(format string, n int) func() any {
		return func() any {
			return strings.ReplaceAll(strings.Replace(format, "#", fmt.Sprint(random.IntN(n)), 1), "#", fmt.Sprint(random.IntN(n)))
		}
	}
	conditions := []struct {
		sql   string
		value func() any
	}{
		{"n = $1", number(52)}, {"$1 > n", number(52)}, {"n >= $1 AND n < $1 + 7 AND flag", number(52)}, {"n <> $1 AND NOT flag", number(52)},
		{"n <= $1::int8 AND id % 3 = n % 3", number(52)}, {"id > $1 AND n IS NULL", number(5000)}, {"id BETWEEN $1 AND $1 + 900", number(5000)},
		{"x >= $1::int", number(4)}, {"x = $1::int", number(2)}, {"n = nullif($1::int, 0)", number(2)}, {"n % $1::int = 1", func() any { return 2 + random.IntN(2) }},
		{"kind = $1", text("k#", 12)}, {"kind = ANY ($1)", text("{k#,NULL,k#}", 12)}, {"kind LIKE $1 AND n < 25", text("%#", 10)},
		{"$1 = ANY (tags)", text("t#", 8)}, {"tags && $1", text("{t#,t#}", 8)}, {"tags @> $1", text("{t#,t#}", 8)}, {"tags @> $1 AND flag", text("{}", 1)},
		{"meta @> $1", text(`{"a": #.0, "b": "#"}`, 5)}, {"meta @> $1", text(`{"c": [#], "a": #}`, 3)}, {"meta @> $1", text(`{"c": #}`, 3)}, {"meta @> $1", text("#", 2)},
		{"meta->>'b' = $1", text("#", 5)}, {"id <> 4000 AND (meta->>'b')::int < $1", number(5)},
	}
	for round := range 8 {
		switch round {
		case 3:
			s.exec("UPDATE d SET n = n + 1, tags = tags || 't7'::text, meta = '{\"a\": 1}' WHERE id % 40 = 1 AND id > 2500; DELETE FROM d WHERE id % 700 = 0")
		case 6:
			s.exec("BEGIN; UPDATE d SET kind = 'k0', flag = NOT flag WHERE id % 30 = 0 AND id < 1000")
		}
		for _, c := range conditions {
			value, want := c.value(), "SELECT count(*), coalesce(sum(id * id::int8), 0) FROM d%s WHERE %s"
			require.Equal(t, s.lines(fmt.Sprintf(want, "", c.sql), value), s.lines(fmt.Sprintf(want, ", MATCH(body, 'word')", c.sql), value), "%s with %v", c.sql, value)
		}
	}
}
