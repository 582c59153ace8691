package parser

import (
	"slices"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/stretchr/testify/require"
)

// FuzzShape holds that whatever can be lifted out of a valid text is one of the grammar's constants.
func FuzzShape(f *testing.F) {
	for _, seed := range []string{
		`SELECT 1, 2.5e3, 'it''s', "a 1" FROM t1 -- 7 '`, "SELECT /* 1 /* 2 */ 3 */ 4", "SELECT 'a'\n'b', 1",
		`SELECT E'\'', 1, '2'`, "SELECT 0x1F, 1_000, .5, 5., U&'a', $$ 1 $$", "SELECT 1+/*/ 2 */3,t.a[4:5]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		var shape Shape
		if _, err := Parse(sql); !shape.Read(sql) || err != nil {
			return
		}
		scanned, err := pg.Scan(sql)
		require.NoError(t, err)
		for _, literal := range shape.Literals {
			if _, ok := ParseLifted(sql, []Literal{literal}); ok {
				require.True(t, slices.ContainsFunc(scanned.Tokens, func(token *pg.ScanToken) bool {
					return int(token.Start) == literal.start && int(token.End) == literal.end && token.KeywordKind == pg.KeywordKind_NO_KEYWORD &&
						(token.Token == pg.Token_SCONST) == (literal.Kind == QuotedLiteral)
				}), "%q in %q", literal.In(sql), sql)
			}
		}
	})
}
