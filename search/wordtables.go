package search

import (
	"context"
	"slices"
	"strings"

	"dowse/lexical/analysis"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// WordTable is the table that a synonyms or user_words option names.
type WordTable struct {
	*catalog.Table
	columns []catalog.ColumnNumber
}

// SynonymTable finds the table of an index's synonyms option.
func SynonymTable(c *catalog.Catalog, index *catalog.Index, name string) (WordTable, error) {
	return findWordTable(c, index, name, "synonyms", catalog.Column{Name: "terms", Type: types.Text.Array})
}

// UserWordTable finds the table of an index's user_words option.
func UserWordTable(c *catalog.Catalog, index *catalog.Index, name string) (WordTable, error) {
	return findWordTable(c, index, name, "user_words",
		catalog.Column{Name: "word", Type: types.Text}, catalog.Column{Name: "parts", Type: types.Text.Array})
}

// CanBeWordTable is a quick test that most tables fail.
func CanBeWordTable(table *catalog.Table) bool {
	return slices.ContainsFunc(table.Columns, func(c catalog.Column) bool { return c.Name == "terms" || c.Name == "parts" })
}

// WordTables finds the tables that any index's options name.
func WordTables(c *catalog.Catalog, index *catalog.Index) (tables []types.OID, err error) {
	for _, option := range index.Options {
		var table WordTable
		switch {
		case index.Method != catalog.BM25:
		case option.Name == "synonyms" && option.Value != "":
			table, err = SynonymTable(c, index, option.Value)
		case option.Name == "user_words" && option.Value != "":
			table, err = UserWordTable(c, index, option.Value)
		}
		if err != nil {
			return tables, err
		}
		if table.Table != nil {
			tables = append(tables, table.OID)
		}
	}
	return tables, nil
}

// findWordTable looks in the index's own schema unless the name has another.
// The search path plays no part: an index means the same to every connection.
func findWordTable(c *catalog.Catalog, index *catalog.Index, name, option string, wanted ...catalog.Column) (WordTable, error) {
	var found WordTable
	schema, relation := c.Object(index.Parent), name
	if before, after, qualified := strings.Cut(name, "."); qualified {
		schema, relation = c.Named(catalog.Schemas, schema.Head().Parent, before), after
	}
	if schema != nil {
		found.Table, _ = c.Named(catalog.Relations, schema.Head().OID, relation).(*catalog.Table)
	}
	if found.Table == nil {
		return found, sqlerr.New(sqlerr.UndefinedTable, "table %q does not exist", name).
			WithDetail("It is named by the %s option of index %q.", option, index.Name)
	}
	for _, want := range wanted {
		i := slices.IndexFunc(found.Columns, func(c catalog.Column) bool {
			return c.Name == want.Name && !c.Dropped && isText(c.Type) && (c.Type.Elem == nil) == (want.Type.Elem == nil)
		})
		if i < 0 {
			return found, sqlerr.New(sqlerr.UndefinedColumn, "the %s table %q needs a column %q of type %s",
				option, name, want.Name, want.Type.Display)
		}
		found.columns = append(found.columns, found.Columns[i].Number)
	}
	return found, nil
}

func (w WordTable) each(ctx context.Context, rows Table, visit func(columns []*types.Column, row int32)) error {
	ids, err := rows.RowIDs(ctx)
	if err != nil {
		return err
	}
	return rows.Read(ctx, w.columns, ids, func(batch *types.Batch) error {
		for _, row := range batch.Rows {
			visit(batch.Columns[1:], row)
		}
		return nil
	})
}

// Synonyms reads the groups of a table from SynonymTable.
func (w WordTable) Synonyms(ctx context.Context, rows Table) (groups [][]string, err error) {
	err = w.each(ctx, rows, func(columns []*types.Column, row int32) { groups = append(groups, textsOf(columns[0].Get(row))) })
	return groups, err
}

// UserWords reads a table from UserWordTable.
func (w WordTable) UserWords(ctx context.Context, rows Table) (words []analysis.UserWord, err error) {
	err = w.each(ctx, rows, func(columns []*types.Column, row int32) {
		if word := columns[0].Get(row); !word.Null {
			words = append(words, analysis.UserWord{Word: strings.Clone(word.Str), Parts: textsOf(columns[1].Get(row))})
		}
	})
	return words, err
}

// textsOf returns the elements of a text array that are not NULL.
func textsOf(array types.Value) (texts []string) {
	if array.Null {
		return nil
	}
	for element := range types.Array(array.Str).All() {
		if !element.Null {
			texts = append(texts, strings.Clone(element.Str))
		}
	}
	return texts
}
