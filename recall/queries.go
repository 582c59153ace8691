package recall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"dowse/sql/parser"
)

// realQueries returns the vectors, as text, of the queries that the user
// brought, or nil if the table's rows are to be sampled.
func realQueries(ctx context.Context, tx pgx.Tx, o Options, index Index) (queries []string, err error) {
	switch {
	case o.QuerySQL != "":
		given, err := parser.Parenthesize(strings.TrimRight(o.QuerySQL, "; \t\r\n"))
		if err != nil {
			return nil, err
		}
		rows, _ := tx.Query(ctx, "SELECT query::text FROM "+given+" given (query) WHERE query IS NOT NULL")
		if queries, err = pgx.CollectRows(rows, pgx.RowTo[string]); err != nil {
			return nil, err
		}
	case o.QueryLines != "":
		for line := range strings.Lines(o.QueryLines) {
			if line = strings.TrimSpace(line); line != "" {
				queries = append(queries, line)
			}
		}
	default:
		return nil, nil
	}
	if len(queries) == 0 {
		return nil, errors.New("no queries were given")
	}
	text := slices.IndexFunc(queries, func(query string) bool { return !looksLikeVector(query) })
	switch {
	case text < 0:
		return queries, nil
	case index.Model == "":
		return nil, fmt.Errorf("query %d is not a vector such as [0.1,0.2], and %s has no embed_model to make it one", text+1, index.Key)
	case slices.ContainsFunc(queries, looksLikeVector):
		return nil, fmt.Errorf("query %d is text and others are vectors; give one kind", text+1)
	}
	rows, _ := tx.Query(ctx, "SELECT embed($1::text, query)::text FROM unnest($2::text[]) query", index.Model, queries)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

func looksLikeVector(query string) bool {
	return strings.HasPrefix(query, "[") && strings.Trim(query, "[]0123456789.,eE+- \t") == ""
}
