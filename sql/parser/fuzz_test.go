package parser

import (
	"encoding/json"
	"strings"
	"testing"

	"dowse/sql/types"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/stretchr/testify/require"
)

// However a phrase repeats, the tree is no more than a fixed multiple as deep as
// the guard reckons.
func FuzzDepthGuard(f *testing.F) {
	for _, seed := range [][4]string{
		{"SELECT ", "(", "1", ")"}, {"SELECT 1", "+t.or", "", ""}, {"SELECT 1", " UNION SELECT 1, 2", "", ""},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"}, {"SELECT 1", " BETWEEN 1 AND 2 IS NULL", "", ""},
		{"SELECT * FROM t", " JOIN t", "", " ON a OR b"}, {"SELECT ", "NOT ", "a", " AND b"}, {"SELECT ", "ARRAY[", "1", "]"},
		{"", "WITH a AS (", "SELECT 1", ") TABLE a"}, {"SELECT a", "::int COLLATE \"C\"", "", "[1]"},
		{"SELECT 1 FROM ", "(SELECT 1 FROM ", "t", ") x"}, {"SELECT a", " LIKE b ESCAPE c IS TRUE", " /* ; */", " AT TIME ZONE 'x'"},
		{"", "CREATE FUNCTION f() BEGIN ATOMIC ", "SELECT 1", "; END"}, {"SELECT $$;$$", " OPERATOR(a.+) E'\\''", "", ""},
	} {
		f.Add(seed[0], seed[1], seed[2], seed[3])
	}
	f.Fuzz(func(t *testing.T, head, opener, middle, closer string) {
		const repeats, levelsPerStep, spare = 100, 12, 40
		sql := head + strings.Repeat(opener, repeats) + middle + strings.Repeat(closer, repeats)
		Footprint(sql)
		if len(sql) > 2*maxDepth || types.CheckText(sql) != nil {
			return
		}
		tree, err := pg.ParseToJSON(sql)
		if err != nil {
			return
		}
		bound, err := depthBound(sql)
		require.NoError(t, err)
		require.LessOrEqual(t, jsonDepth(tree), levelsPerStep*bound+spare)
	})
}

func jsonDepth(text string) (deepest int) {
	decoder, depth := json.NewDecoder(strings.NewReader(text)), 0
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case json.Delim('{'):
			depth++
		case json.Delim('}'):
			depth--
		}
		deepest = max(deepest, depth)
	}
	return deepest
}
