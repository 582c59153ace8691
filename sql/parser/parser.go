// Package parser turns SQL text into syntax trees with PostgreSQL's own grammar.
//
// The grammar runs in C, which trusts its input, so Parse first refuses what
// would cut the text short or overflow the stack. Only the binder reads the
// trees; everyone else treats a Statement as opaque.
//
// Start with Parse.
package parser

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgparser "github.com/pganalyze/pg_query_go/v6/parser"

	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Parse returns the statements of sql, which may be none.
func Parse(sql string) ([]Statement, error) {
	if err := types.CheckText(sql); err != nil {
		return nil, err
	}
	result := parseWithoutLists(sql)
	if result == nil {
		var err error
		if result, err = parseTree(sql); err != nil {
			return nil, err
		}
	}
	statements := make([]Statement, len(result.Stmts))
	for i, raw := range result.Stmts {
		text := sql[raw.StmtLocation:]
		if raw.StmtLen > 0 {
			text = text[:raw.StmtLen]
		}
		statements[i] = Statement{Text: strings.TrimSpace(text), Source: sql, Tree: raw.Stmt}
	}
	return statements, nil
}

func parseTree(sql string) (*pg.ParseResult, error) {
	if err := checkDepth(sql); err != nil {
		return nil, err
	}
	result, err := pg.Parse(sql)
	if err != nil {
		return nil, translate(err)
	}
	return result, nil
}

// translate gives the grammar's error the SQLSTATE that the library drops.
func translate(err error) error {
	failure, ok := errors.AsType[*pgparser.Error](err)
	if !ok {
		// Decoding the tree fails only when it nests past protobuf's limit.
		return tooDeep()
	}
	code := sqlerr.SyntaxError
	switch message := failure.Message; {
	case strings.HasPrefix(message, "syntax error"):
	case strings.HasPrefix(message, "memory exhausted"):
		return tooDeep()
	case strings.HasPrefix(message, "invalid byte sequence"):
		code = sqlerr.CharacterNotInRepertoire
	case strings.HasPrefix(message, "frame start"), strings.HasPrefix(message, "frame end"):
		code = sqlerr.WindowingError
	case strings.HasPrefix(message, "precision for type"):
		code = sqlerr.InvalidParameterValue
	case strings.Contains(message, "not yet implemented"), strings.Contains(message, "no longer supported"):
		code = sqlerr.FeatureNotSupported
	}
	return &sqlerr.Error{Code: code, Message: failure.Message, Position: failure.Cursorpos}
}
