package parser

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dowse/sql/sqlerr"
)

func TestEachStatementKeepsItsText(t *testing.T) {
	statements, err := Parse("SELECT '환불;' ;; BEGIN;\n SELECT 2")
	require.NoError(t, err)
	var texts []string
	for _, s := range statements {
		texts = append(texts, s.Text)
	}
	require.Equal(t, []string{"SELECT '환불;'", "BEGIN", "SELECT 2"}, texts)

	statements, err = Parse("-- nothing\n;")
	require.NoError(t, err)
	require.Empty(t, statements)
}

func TestSyntaxErrorPositionCountsCharacters(t *testing.T) {
	_, err := Parse("SELECT '환불' FROM FROM")
	require.Equal(t, &sqlerr.Error{Code: sqlerr.SyntaxError, Message: `syntax error at or near "FROM"`, Position: 18}, err)
}

func TestBadBytesAreRefused(t *testing.T) {
	for _, sql := range []string{"SELECT 1\x00; DROP TABLE t", "SELECT '\xff'", `SELECT E'\xff'`} {
		_, err := Parse(sql)
		require.True(t, sqlerr.Is(err, sqlerr.CharacterNotInRepertoire), "%q: %v", sql, err)
	}
}

func TestDeepStatementsAreRefusedBeforeParsing(t *testing.T) {
	const n = 2 * maxDepth
	for _, link := range []string{
		"+1", "::int", " IS NULL", " UNION SELECT 1, 2", " BETWEEN 1 AND 2 IS NULL", "+t.or", "+t./**/and",
		"+CASE WHEN true THEN 1 END", "+f(1, 2)", " AS end, 1 AS case UNION SELECT 1",
	} {
		require.True(t, sqlerr.Is(checkDepth("SELECT 1"+strings.Repeat(link, n)), sqlerr.StatementTooComplex), link)
	}
	for _, sql := range []string{
		"SELECT " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n),
		"SELECT 1 FROM t" + strings.Repeat(" JOIN t USING (a, b)", n) + "; SELECT 1",
		"SELECT " + strings.Repeat("(", 100) + "1" + strings.Repeat(strings.Repeat("+1", 100)+")", 100),
	} {
		_, err := Parse(sql)
		require.True(t, sqlerr.Is(err, sqlerr.StatementTooComplex), "%.40s", sql)
	}
}

func TestLongFlatStatementsParse(t *testing.T) {
	const n = maxDepth + 1
	for _, sql := range []string{
		"VALUES (1, -1)" + strings.Repeat(", (1, -1)", n),
		"SELECT true" + strings.Repeat(" OR a = 1 AND b BETWEEN 1 AND 2", n),
		"SELECT CASE" + strings.Repeat(" WHEN a = 1 THEN 2", n) + " END",
		strings.Repeat("SELECT 1 UNION SELECT 2;", n),
		"SELECT '" + strings.Repeat("(+", n) + "'",
	} {
		_, err := Parse(sql)
		require.NoError(t, err, "%.40s", sql)
	}
}

func TestRedactLeavesNoString(t *testing.T) {
	for sql, want := range map[string]string{
		"ALTER ROLE a\n PASSWORD 'secret' -- secret":                `ALTER ROLE a PASSWORD '...' `,
		`ALTER ROLE a PASSWORD "secret"`:                            `ALTER ROLE a PASSWORD '...'`,
		`SELECT E'\'secret', $x$secret$x$, U&'secret', "a b", $1+2`: `SELECT '...', '...', '...', "a b", $1+2`,
		"SELECT '환', 'secret":                                       "SELECT '...', ...",
		"SELECT 1, '" + strings.Repeat("secret", 1<<20) + "'":       "SELECT 1, ...",
		"SELECT 1" + strings.Repeat(",1", 100):                      "SELECT 1" + strings.Repeat(",1", 21) + "...",
	} {
		require.Equal(t, want, Redact(sql, 50))
	}
}
