package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"dowse/importer/column"
	"dowse/importer/elastic"
	"dowse/importer/load"
)

// searchColumns are the columns that have search indexes.
type searchColumns struct{ text, vectors []string }

// addIndexes builds what a mapping and --index ask for. That is quicker after the rows are in.
func (j *rowJob) addIndexes(p *plan) (err error) {
	if j.mapping == nil && !j.Index {
		return nil
	}
	j.stage("Indexing")
	var search searchColumns
	if j.mapping != nil && j.existing == nil {
		j.result.LeftOut = j.mapping.Notes
		for _, index := range j.mapping.Indexes {
			if err := j.addMappedIndex(p, index, &search); err != nil {
				return err
			}
		}
	}
	if j.Index {
		if err := j.addLikelyIndexes(p, &search); err != nil {
			return err
		}
	}
	j.result.Query, err = firstQuery(j.ctx, j.conn, j.name.String(), search)
	return err
}

func (j *rowJob) createIndex(method, keys string, options []string) error {
	return j.define(j.ctx, j.conn, load.CreateSearchIndex(j.name.String(), method, keys, options...))
}

func (j *rowJob) addMappedIndex(p *plan, index elastic.Index, search *searchColumns) error {
	at := slices.IndexFunc(p.columns, func(c plannedColumn) bool { return j.fields.List[c.field].Label == index.Path[0] })
	if at < 0 {
		return nil // --ignore has named it
	}
	c := p.columns[at]
	key := load.Names(c.Name)
	switch last := len(index.Path) - 1; {
	case last > 0:
		for _, step := range index.Path[1:last] {
			key += "->" + load.Literal(step)
		}
		if key = "(" + key + "->>" + load.Literal(index.Path[last]) + ")"; index.Cast != "" {
			key = "(" + key + "::" + index.Cast + ")"
		}
	case index.Class == "":
		search.text = append(search.text, c.Name)
	default:
		search.vectors = append(search.vectors, c.Name)
	}
	if index.Class != "" {
		return j.createIndex("hnsw", key+" "+index.Class, index.Options)
	}
	for _, list := range []struct {
		option, columns, row string
		entries              [][]string
	}{
		{"synonyms", "terms text[]", "$1", index.Synonyms},
		{"user_words", "word text, parts text[]", "($1::text[])[1], nullif(($1::text[])[2:], '{}')", index.UserWords},
	} {
		if list.entries == nil {
			continue
		}
		table := j.name.beside(strings.Join(append([]string{c.Name}, index.Path[1:]...), "_") + "_" + list.option).String()
		err := j.define(j.ctx, j.conn, fmt.Sprintf("CREATE TABLE %s (%s)", table, list.columns))
		for n := 0; n < len(list.entries) && err == nil; n++ {
			_, err = j.conn.Exec(j.ctx, fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, list.row), list.entries[n])
		}
		if err != nil {
			return err
		}
		index.Options = append(index.Options, list.option+" = "+load.Literal(table))
	}
	return j.createIndex("bm25", key, index.Options)
}

// addLikelyIndexes indexes the vectors and the prose, or all text if none is prose. Columns that have a search index keep it.
func (j *rowJob) addLikelyIndexes(p *plan, search *searchColumns) error {
	rows, _ := j.conn.Query(j.ctx, `
		SELECT attname::text FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am ON pg_am.oid = i.relam
		JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
		WHERE indrelid = to_regclass($1) AND amname IN ('bm25', 'hnsw')`, j.name.String()) // rows carry the error
	indexed, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	// The column with the most text comes first, for the query to take its words from.
	columns := slices.Clone(p.columns)
	slices.SortStableFunc(columns, func(a, b plannedColumn) int {
		return cmp.Compare(j.profiles[b.field].Bytes(), j.profiles[a.field].Bytes())
	})
	isProse := func(c plannedColumn) bool { return column.IsText(c.Type) && j.profiles[c.field].Prose() }
	anyProse := slices.ContainsFunc(columns, isProse)
	*search = searchColumns{}
	var unindexed []string
	for _, c := range columns {
		has := slices.Contains(indexed, c.Name)
		switch {
		case column.IsVector(c.Type):
			if search.vectors = append(search.vectors, c.Name); !has {
				class, _, _ := strings.Cut(c.Type, "(")
				err = cmp.Or(err, j.createIndex("hnsw", load.Names(c.Name)+" "+class+"_cosine_ops", nil))
			}
		case column.IsText(c.Type) && (has || isProse(c) || !anyProse):
			if search.text = append(search.text, c.Name); !has {
				unindexed = append(unindexed, c.Name)
			}
		}
	}
	if search.text == nil && search.vectors == nil {
		j.note("--index found no text or vector column to index.")
	}
	if err != nil || unindexed == nil {
		return err
	}
	return j.createIndex("bm25", load.Names(unindexed...), load.AnalyzerOption(j.Analyzer))
}

var queryWords = regexp.MustCompile(`\p{Hangul}{2,}|\p{L}{4,20}`)

// firstQuery returns a search that finds something, since its words and its vector come from a row.
func firstQuery(ctx context.Context, conn *pgx.Conn, table string, search searchColumns) (string, error) {
	var legs []string
	shown := "t.*"
	if search.text != nil {
		var sample string
		first := load.Names(search.text[0])
		err := conn.QueryRow(ctx, fmt.Sprintf("SELECT left(%[1]s::text, 200) FROM %[2]s WHERE %[1]s::text <> '' LIMIT 1", first, table)).Scan(&sample)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return "", err
		}
		columns := make([]string, len(search.text))
		for i, name := range search.text {
			columns[i] = "t." + load.Names(name)
		}
		if shown = strings.Join(columns, ", "); len(columns) > 1 {
			first = "(" + load.Names(search.text...) + ")"
		}
		words := cmp.Or(strings.Join(queryWords.FindAllString(sample, 2), " "), strings.Join(strings.Fields(fmt.Sprintf("%.40s", sample)), " "))
		legs = append(legs, fmt.Sprintf("MATCH(%s, %s)", first, load.Literal(words)))
	}
	if search.vectors != nil {
		legs = append(legs, fmt.Sprintf("KNN(%[1]s, (SELECT %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL LIMIT 1), 10)", load.Names(search.vectors[0]), table))
	}
	if legs == nil {
		return "", nil
	}
	if len(legs) > 1 {
		legs[0] = "RRF(" + strings.Join(legs, ", ") + ")"
	}
	return fmt.Sprintf("SELECT s.score, %s FROM %s t, %s s LIMIT 5", shown, table, legs[0]), nil
}
