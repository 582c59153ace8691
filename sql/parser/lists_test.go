package parser

import (
	"math/rand/v2"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
)

func TestListsParseAsTheGrammarHasThem(t *testing.T) {
	plain := []string{"0", "-0", "7", "-12", "007", "2147483647", "-2147483648", "99999999999", "1.", "1.50", "-2.5e-3", "1E9",
		"''", "'a'", "'it''s'", `'\'`, "'한글, (1)'", "'in (1, 2)'", "NULL", "true", "False", "DEFAULT", "$1", "$23", "\n 4\t",
		"'a'::text", "1::int", "$2 :: numeric(5, 2)", "NULL::char", "'1'::date::TEXT[]", "1.5::double precision", "'1'::interval day to second(3)",
		"'1'::timestamp with time zone", "true::vector(3)", "1::float(3)", "'1'::bit", "'1'::int array"}
	odd := []string{"- 1", "--1\n2", ".5", "1e", "1_0", "0x1F", "1..2", "'a'\n'b'", "E'\\''", "nullif(1, 2)", "$a$,$a$",
		"$", "$99999999999", "truer", "1 2", "", "/* ' */ 1", "(1, 2)", "ARRAY[1]", "1 + 1", "'", "3]", "3)", "falſe",
		"-1::int", "DEFAULT::int", "1::int is null", "1::", "1:int", "1::int[3]", "1::int x", "1::s.t", "1::int(", "CAST(1 AS int)", "1::setof int", "1::é"}
	frames := []string{"INSERT INTO t VALUES @ RETURNING 1", "values@;SELECT 1 in(#)", "SELECT x NOT IN (#), array [#] FROM (VALUES @) v",
		"SELECT min(#)", "SELECT x IN (CAST(-- IN (\n# AS int))", "SELECT $$ IN (#) $$", "-- IN (#)\nSELECT 1", "/* VALUES @ */ SELECT 1", `SELECT "in (#)"`, "SELECT ' IN (#)'",
		"SELECT position(1 IN (#))", "SELECT my_values@", "SELECT x IN [#]", "SELECT ARRAY(#)", "SELECT ARRAY[[#], [#]]",
		"CREATE TABLE p PARTITION OF t FOR VALUES IN (#)", "MERGE INTO t USING s ON true WHEN NOT MATCHED THEN INSERT VALUES @"}
	random, shortened := rand.New(rand.NewPCG(1, 1)), 0
	list := func(count int, item func() string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, ",")
	}
	item := func() string {
		if random.IntN(60) == 0 {
			return odd[random.IntN(len(odd))]
		}
		return plain[random.IntN(len(plain))]
	}
	row := func() string { return " (" + list(1+random.IntN(2), item) + ")" }
	for range 1500 {
		sql := strings.NewReplacer("#", list(leastItems+random.IntN(8), item), "@", list(leastItems+random.IntN(8), row)).
			Replace(frames[random.IntN(len(frames))])
		if got := parseWithoutLists(sql); got != nil {
			want, err := pg.Parse(sql)
			require.NoError(t, err, sql)
			require.True(t, proto.Equal(want, got), sql)
			shortened++
		}
	}
	require.Greater(t, shortened, 100)
}
