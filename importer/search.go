package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"

	"dowse/importer/column"
	"dowse/importer/load"
	"dowse/internal/lazy"
)

// searchColumn is a column that a search could use, with figures from a sample of its rows.
type searchColumn struct {
	load.Column
	indexed bool
	// prose says that the values read like sentences or titles rather than codes.
	prose bool
	// bytes is the values' total length, and example is the start of one.
	bytes   int64
	example string
}

// finishSearch adds the indexes for --index, and takes the first query from the table with the longest indexed texts.
func (i *Import) finishSearch(ctx context.Context, conn *pgx.Conn, tables []string) error {
	longest := int64(-1)
	for _, table := range tables {
		texts, vectors, err := searchColumns(ctx, conn, table)
		if err == nil && i.Index {
			err = i.addIndexes(ctx, conn, table, texts, vectors, len(tables) == 1)
		}
		if err != nil {
			return err
		}
		useless := func(c searchColumn) bool { return !c.indexed || c.example == "" }
		texts, vectors = slices.DeleteFunc(texts, useless), slices.DeleteFunc(vectors, useless)
		if found := slices.Concat(texts, vectors); len(found) > 0 && found[0].bytes > longest {
			longest, i.result.Query = found[0].bytes, firstQuery(table, texts, vectors)
		}
	}
	if i.Index && longest < 0 {
		i.note("--index found no text or vectors to search.")
	}
	return nil
}

// searchColumns returns a table's text columns, the longest first, and its vector columns.
func searchColumns(ctx context.Context, conn *pgx.Conn, name string) (texts, vectors []searchColumn, err error) {
	table, err := load.Describe(ctx, conn, name)
	if err != nil {
		return nil, nil, err
	}
	rows, _ := conn.Query(ctx, `
		SELECT attname::text FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am ON pg_am.oid = i.relam
		JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
		WHERE indrelid = to_regclass($1) AND amname IN ('bm25', 'hnsw')`, name) // rows carry the error
	indexed, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, nil, err
	}
	for _, described := range table.Columns {
		c, list, sampled := searchColumn{Column: described, indexed: slices.Contains(indexed, described.Name)}, &texts, 1000
		if column.IsVector(c.Type) || column.IsSparse(c.Type) {
			list, sampled = &vectors, 1
		} else if !column.IsText(c.Type) {
			continue
		}
		err := conn.QueryRow(ctx, fmt.Sprintf(`
			SELECT count(*) FILTER (WHERE v LIKE '%%_ _%%' OR octet_length(v) > 2 * length(v) + 10) * 4 > count(*),
				coalesce(sum(octet_length(v)), 0), coalesce((array_agg(left(v, 200)))[1], '')
			FROM (SELECT %[1]s::text AS v FROM %[2]s WHERE %[1]s IS NOT NULL LIMIT %[3]d) sample WHERE v <> ''`,
			load.Names(c.Name), name, sampled)).Scan(&c.prose, &c.bytes, &c.example)
		if err != nil {
			return nil, nil, err
		}
		*list = append(*list, c)
	}
	slices.SortStableFunc(texts, func(a, b searchColumn) int { return cmp.Compare(b.bytes, a.bytes) })
	return texts, vectors, nil
}

// addIndexes indexes the vectors and the prose. A lone table with no prose has all its text indexed.
func (i *Import) addIndexes(ctx context.Context, conn *pgx.Conn, table string, texts, vectors []searchColumn, lone bool) error {
	everyText := lone && !slices.ContainsFunc(texts, func(c searchColumn) bool { return c.prose })
	var names, statements []string
	for n, c := range texts {
		if !c.indexed && (c.prose || everyText) {
			names, texts[n].indexed = append(names, c.Name), true
		}
	}
	const mostColumns = 32 // of an index
	for some := range slices.Chunk(names, mostColumns) {
		statements = append(statements, load.CreateSearchIndex(table, "bm25", load.Names(some...), load.AnalyzerOption(i.Analyzer)...))
	}
	for n, c := range vectors {
		if class, _, _ := strings.Cut(c.Type, "("); !c.indexed {
			vectors[n].indexed = true
			statements = append(statements, load.CreateSearchIndex(table, "hnsw", load.Names(c.Name)+" "+class+"_cosine_ops"))
		}
	}
	for _, statement := range statements {
		if err := i.define(ctx, conn, statement); err != nil {
			return err
		}
	}
	return nil
}

var queryWords = lazy.Regexp(`\p{Hangul}{2,}|\p{L}{4,}`)

// firstQuery returns a search that finds something, since its words and its vector come from a row.
func firstQuery(table string, texts, vectors []searchColumn) string {
	var legs []string
	shown := "t.*"
	if len(texts) > 0 {
		var names []string
		for _, c := range texts[:min(len(texts), 3)] {
			names = append(names, "t."+load.Names(c.Name))
		}
		searched := names[0]
		if shown = strings.Join(names, ", "); len(names) > 1 {
			searched = "(" + shown + ")"
		}
		words := queryWords().FindAllString(texts[0].example, 2)
		if words == nil {
			words = strings.FieldsFunc(fmt.Sprintf("%.40s", texts[0].example), func(r rune) bool { return !unicode.IsGraphic(r) })
		}
		legs = append(legs, fmt.Sprintf("MATCH(%s, %s)", searched, load.Literal(strings.Join(words, " "))))
	}
	if len(vectors) > 0 {
		legs = append(legs, fmt.Sprintf("KNN(t.%[1]s, (SELECT %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL LIMIT 1), 10)", load.Names(vectors[0].Name), table))
	}
	if len(legs) > 1 {
		legs[0] = "RRF(" + strings.Join(legs, ", ") + ")"
	}
	return fmt.Sprintf("SELECT s.score, %s FROM %s t, %s s LIMIT 5", shown, table, legs[0])
}
