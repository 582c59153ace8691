package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/internal/lazy"
)

var bareName = lazy.Regexp(`^[a-z_][a-z0-9_]*$`)

// QuoteName spells an identifier as quote_ident does: in double quotes unless
// it reads back the same without them.
func QuoteName(name string) string {
	if bareName().MatchString(name) && keywordKind(name) <= pg.KeywordKind_UNRESERVED_KEYWORD {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteString spells a string literal, in which a backslash is an ordinary character.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
