package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Parenthesize puts SQL that a user typed in parentheses, to be part of a larger
// statement. It refuses what would reach outside them.
func Parenthesize(fragment string) (string, error) {
	if err := types.CheckText(fragment); err != nil {
		return "", err
	}
	scanned, err := pg.Scan(fragment)
	if err != nil {
		return "", translate(err)
	}
	depth, closer := 0, ")"
	for _, token := range scanned.Tokens {
		closer = ")"
		switch token.Token {
		case pg.Token_ASCII_40: // (
			depth++
		case pg.Token_ASCII_41: // )
			if depth--; depth < 0 {
				return "", sqlerr.New(sqlerr.SyntaxError, `")" has no "(" before it`)
			}
		case pg.Token_ASCII_59, pg.Token_PARAM: // ; and $1
			return "", sqlerr.New(sqlerr.SyntaxError, "%q is not allowed here", fragment[token.Start:token.End])
		case pg.Token_SQL_COMMENT:
			closer = "\n)"
		}
	}
	if depth > 0 {
		return "", sqlerr.New(sqlerr.SyntaxError, `"(" is never closed`)
	}
	return "(" + fragment + closer, nil
}
