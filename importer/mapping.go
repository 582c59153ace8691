package importer

import (
	"fmt"
	"slices"
	"strings"

	"dowse/importer/column"
	"dowse/importer/elastic"
	"dowse/importer/load"
)

// addMappedIndexes gives a new table the indexes of its mapping.
func (j *rowJob) addMappedIndexes(p *plan) error {
	if j.existing != nil {
		j.note(fmt.Sprintf("Table %s exists, so the mapping adds no column or index to it.", j.name))
		return nil
	}
	j.result.LeftOut = j.mapping.Notes
	for _, index := range j.mapping.Indexes {
		if err := j.addMappedIndex(p, index); err != nil {
			return err
		}
	}
	return nil
}

func (j *rowJob) addMappedIndex(p *plan, index elastic.Index) error {
	labelled := func(label string) int {
		return slices.IndexFunc(p.columns, func(c plannedColumn) bool { return j.fields.List[c.field].Label == label })
	}
	// Documents may write {"a.b": 1} for {"a": {"b": 1}}, which makes a column of its own.
	if dotted := strings.Join(index.Path, "."); len(index.Path) > 1 && index.Class == "" {
		if at := labelled(dotted); at >= 0 && column.IsText(p.columns[at].Type) {
			index.Path = []string{dotted}
		}
	}
	at := labelled(index.Path[0])
	if at < 0 {
		return nil // --ignore has named it
	}
	c := p.columns[at]
	key := load.Names(c.Name)
	if last := len(index.Path) - 1; last > 0 {
		for _, step := range index.Path[1:last] {
			key += "->" + load.Literal(step)
		}
		if key = "(" + key + "->>" + load.Literal(index.Path[last]) + ")"; index.Cast != "" {
			key = "(" + key + "::" + index.Cast + ")"
		}
	}
	if index.Class != "" {
		return j.define(j.ctx, j.conn, load.CreateSearchIndex(j.name.String(), "hnsw", key+" "+index.Class, index.Options...))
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
	return j.define(j.ctx, j.conn, load.CreateSearchIndex(j.name.String(), "bm25", key, index.Options...))
}
