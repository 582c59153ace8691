package parser

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"
)

// Redact returns about the first limit bytes of a text without what could be a
// secret: its strings become '...' and its comments go.
func Redact(sql string, limit int) string {
	// The scanner takes time and memory in proportion, so it sees only the start.
	const scanned = 1 << 20
	start := strings.ToValidUTF8(sql[:min(len(sql), scanned)], "")
	result, err := pg.Scan(start)
	if failure, ok := errors.AsType[*pgparser.Error](err); ok && failure.Cursorpos > 0 {
		// It ends inside a string or a comment, or is not SQL from there on.
		characters := []rune(start)
		start = string(characters[:min(failure.Cursorpos-1, len(characters))])
		result, err = pg.Scan(start)
	}
	if err != nil {
		return "..."
	}
	var out strings.Builder
	for i, token := range result.Tokens {
		if i > 0 && token.Start > result.Tokens[i-1].End {
			out.WriteByte(' ')
		}
		kind := token.Token
		if i > 0 && result.Tokens[i-1].Token == pg.Token_PASSWORD && kind == pg.Token_IDENT {
			kind = pg.Token_SCONST // a password in the wrong quotes, or in none
		}
		switch kind {
		case pg.Token_SQL_COMMENT, pg.Token_C_COMMENT:
		case pg.Token_SCONST, pg.Token_USCONST, pg.Token_BCONST, pg.Token_XCONST:
			out.WriteString("'...'")
		default:
			out.WriteString(start[token.Start:max(token.Start, token.End)])
		}
		if out.Len() > limit {
			return strings.ToValidUTF8(out.String()[:limit], "") + "..."
		}
	}
	if len(start) < len(sql) {
		out.WriteString(" ...")
	}
	return out.String()
}
