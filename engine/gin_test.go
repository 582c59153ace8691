package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/engine"
)

// ginValues makes values from so few words that most conditions find some rows.
type ginValues struct{ *rand.Rand }

func (g ginValues) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g ginValues) word() string {
	if g.IntN(20) == 0 {
		return strings.Repeat("w", 300) + g.pick("", "x") // longer than the postings keep
	}
	return g.pick("x", "xy", "y", "z", "w")
}

func (g ginValues) list(most int, separator string, item func() string) string {
	items := make([]string, g.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func (g ginValues) array() string {
	return "{" + g.list(3, ",", func() string { return g.pick(g.word(), g.word(), g.word(), "NULL") }) + "}"
}

func (g ginValues) json(depth int) string {
	switch n := g.IntN(5); {
	case depth == 0 || n == 0:
		return g.pick("1", "1.0", "2", "null", "true", `"x"`, `"`+g.word()+`"`)
	case n == 1:
		return "[" + g.list(2, ",", func() string { return g.json(g.IntN(depth)) }) + "]"
	}
	return "{" + g.list(2, ",", func() string { return `"` + g.word() + `":` + g.json(g.IntN(depth)) }) + "}"
}

func (g ginValues) query(depth int) string {
	switch n := g.IntN(6); {
	case depth == 0 || n == 0:
		return g.word() + g.pick("", "", "", ":*", ":A")
	case n == 1:
		return "!" + g.query(depth-1)
	}
	return "(" + g.query(depth-1) + g.pick(" & ", " & ", " | ", " <-> ", " <2> ") + g.query(depth-1) + ")"
}

func (g ginValues) row() string {
	orNull := func(text string) string {
		return g.pick("NULL", "'"+text+"'", "'"+text+"'", "'"+text+"'", "'"+text+"'")
	}
	place := 0
	vector := g.list(5, " ", func() string {
		place++
		return g.word() + g.pick("", fmt.Sprintf(":%dA", place), fmt.Sprint(":", place), fmt.Sprint(":", place))
	})
	return strings.Join([]string{orNull(g.list(4, " ", g.word)), orNull(vector), orNull(g.array()), orNull(g.json(3)), orNull(g.json(3))}, ", ")
}

func TestGINIndexesChangeNoAnswer(t *testing.T) {
	s := newSearchDB(t, engine.Options{})
	g := ginValues{rand.New(rand.NewPCG(4, 4))}
	both := func(sql string) {
		s.exec(strings.ReplaceAll(sql, "TWIN", "indexed"))
		s.exec(strings.ReplaceAll(sql, "TWIN", "plain"))
	}
	insert := func(count int) {
		rows := make([]string, count)
		for i := range rows {
			rows[i] = "(" + g.row() + ")"
		}
		both("INSERT INTO TWIN (body, tsv, tags, meta, paths) VALUES " + strings.Join(rows, ", "))
	}
	both("CREATE TABLE TWIN (id serial, body text, tsv tsvector, tags text[], meta jsonb, paths jsonb, title text DEFAULT 'word')")
	insert(400)
	s.exec(`CREATE INDEX gin_tsv ON indexed USING gin (tsv);
		CREATE INDEX gin_both ON indexed USING gin (tags, meta);
		CREATE INDEX gin_paths ON indexed USING gin (paths jsonb_path_ops);
		CREATE INDEX gin_body ON indexed USING gin (to_tsvector('simple', body)) WHERE id % 3 > 0;
		CREATE INDEX ON indexed USING bm25 (title)`)
	query, json := func() string { return g.query(3) }, func() string { return g.json(3) }
	conditions := []struct {
		sql   string
		value func() string
	}{
		{"tsv @@ $1::text::tsquery", query}, {"id % 3 > 0 AND to_tsvector('simple', body) @@ to_tsquery('simple', $1)", query},
		{"tags @> $1", g.array}, {"$1 && tags AND id > 9", g.array}, {"tags @> $1 OR meta ?| $1", g.array}, {"meta ?& $1", g.array},
		{"meta ? $1", g.word}, {"meta @> $1", json}, {"$1 <@ paths", json},
	}
	const summary = "SELECT count(*), coalesce(sum(id * id::int8), 0) FROM %s WHERE %s"
	for round := range 8 {
		open := round%3 == 2
		if open {
			s.exec("BEGIN")
		}
		if round > 0 {
			insert(1 + g.IntN(60))
			both(fmt.Sprintf("UPDATE TWIN SET (body, tsv, tags, meta, paths) = (%s) WHERE id %% 97 = %d", g.row(), g.IntN(97)))
			both(fmt.Sprintf("DELETE FROM TWIN WHERE tags @> '{x}' AND id %% 7 = %d", g.IntN(7)))
		}
		switch round {
		case 3:
			s.exec("VACUUM indexed")
		case 6:
			s.crash(g.Rand)
		}
		for _, c := range conditions {
			require.Contains(t, s.plan(fmt.Sprintf(summary, "indexed", c.sql), c.value()), "Index Scan using gin_")
			for range 12 {
				value := c.value()
				want := s.lines(fmt.Sprintf(summary, "plain", c.sql), value)
				require.Equal(t, want, s.lines(fmt.Sprintf(summary, "indexed", c.sql), value), "%s with %s", c.sql, value)
				require.Equal(t, want, s.lines(fmt.Sprintf(summary, "indexed, MATCH(title, 'word')", c.sql), value), "%s with %s", c.sql, value)
			}
		}
		if open {
			s.exec(g.pick("COMMIT", "ROLLBACK"))
		}
	}
}

// BenchmarkGIN runs the same conditions on 200,000 rows without and with their indexes.
func BenchmarkGIN(b *testing.B) {
	s := newSearchDB(b, engine.Options{})
	s.exec(`CREATE TABLE d (id int, body text, tsv tsvector GENERATED ALWAYS AS (to_tsvector('simple', body)) STORED, tags text[], meta jsonb);
		INSERT INTO d (id, body, tags, meta)
		SELECT i, concat_ws(' ', 'a' || i % 1009, 'b' || i % 13, 'c' || i % 101, 'd' || i % 20011, 'e' || i % 7),
			ARRAY['t' || i % 1009, 'u' || i % 13], jsonb_build_object('tenant', i % 1009, 'kind', 'k' || i % 13)
		FROM generate_series(1, 200000) i`)
	for _, way := range []string{"scan", "gin"} {
		if way == "gin" {
			s.exec(`CREATE INDEX ON d USING gin (tsv); CREATE INDEX ON d USING gin (to_tsvector('simple', body));
				CREATE INDEX ON d USING gin (tags); CREATE INDEX ON d USING gin (meta)`)
		}
		for _, c := range [][3]string{
			{"tsvector", "tsv @@ plainto_tsquery('simple', $1)", "a7"},
			{"common", "tsv @@ plainto_tsquery('simple', $1)", "e3"},
			{"expression", "to_tsvector('simple', body) @@ plainto_tsquery('simple', $1)", "a7"},
			{"array", "tags @> $1", "{t7}"},
			{"jsonb", "meta @> $1", `{"tenant": 7}`},
		} {
			b.Run(c[0]+"/"+way, func(b *testing.B) {
				sql := "SELECT sum(id) FROM d WHERE " + c[1]
				s.exec(sql, c[2])
				for b.Loop() {
					s.exec(sql, c[2])
				}
			})
		}
	}
}
