package importer

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"dowse/importer/column"
	"dowse/importer/load"
	"dowse/importer/record"
	"dowse/sql/types"
)

// writer converts rows and hands them to a loader.
type writer struct {
	*rowJob
	plan   *plan
	table  *load.Table
	loader *load.Loader
	form   rejectForm
	// targets is by which columns a row leaves to their defaults, a byte each.
	targets map[string]*load.Target
	// vocabularies is by column, and nil for most.
	vocabularies []*column.Vocabulary

	omitted, original []byte
}

// newWriter creates the table, if the plan does.
func (j *rowJob) newWriter(p *plan) (w *writer, err error) {
	w = &writer{rowJob: j, plan: p, table: j.existing, form: j.rejectForm(), targets: map[string]*load.Target{}}
	if w.table == nil {
		w.table = &load.Table{Name: j.name.String()}
		if err := j.define(j.ctx, j.conn, p.create); err != nil {
			return nil, err
		}
	}
	w.omitted, w.vocabularies = make([]byte, len(p.columns)), make([]*column.Vocabulary, len(p.columns))
	for i, c := range p.columns {
		// A new column has tokens if a mapping declares it.
		if column.IsSparse(c.Type) && (j.existing != nil || j.mapping != nil) {
			if w.vocabularies[i], err = w.readVocabulary(c.Name); err != nil {
				return nil, err
			}
		}
	}
	w.loader, err = j.newLoader(j.ctx, j.conn, w.form)
	return w, err
}

func (w *writer) write(row *record.Row) error {
	if w.rejects != nil {
		for _, field := range w.plan.unused {
			row.Set(field, record.Value{})
		}
		w.original = w.form.AppendRow(w.original[:0], row)
	}
	if row.Fault != nil {
		return w.loader.Refuse(row.Fault, w.original)
	}
	for i := range w.plan.columns {
		c := &w.plan.columns[i]
		v := row.Get(c.field)
		text, null, err := c.convert.Convert(v, w.vocabularies[i])
		w.omitted[i] = 0
		switch {
		case err != nil:
		// An empty cell is CSV's only way to ask for a default.
		case null && c.HasDefault && (v.Kind == record.Absent || c.NotNull && w.Format == CSV):
			w.omitted[i] = 1
		case null:
			w.loader.Null()
		default:
			err = w.loader.Value(text)
		}
		if err != nil {
			return w.loader.Refuse(row.Errorf(c.Name, "%v", err), w.original)
		}
	}
	return w.loader.End(w.target(), row.Place, w.original)
}

func (w *writer) target() *load.Target {
	target := w.targets[types.Freeze(w.omitted)]
	if target == nil {
		var names []string
		for i, c := range w.plan.columns {
			if w.omitted[i] == 0 {
				names = append(names, c.Name)
			}
		}
		target = w.table.Target(names)
		w.targets[string(w.omitted)] = target
	}
	return target
}

func (w *writer) finish() error {
	if err := w.loader.Flush(); err != nil {
		return err
	}
	w.result.Rows = w.loader.Rows
	for i, vocabulary := range w.vocabularies {
		if vocabulary == nil {
			continue
		}
		first := vocabulary.Last - len(vocabulary.Added) + 1
		rows := pgx.CopyFromSlice(len(vocabulary.Added), func(n int) ([]any, error) { return []any{first + n, vocabulary.Added[n]}, nil })
		if _, err := w.conn.CopyFrom(w.ctx, pgx.Identifier(w.tokenTable(w.plan.columns[i].Name)), []string{"id", "token"}, rows); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) tokenTable(columnName string) tableName {
	return w.name.beside(columnName + "_tokens")
}

// readVocabulary returns the numbers of a sparse column's tokens, or nil if the column has no tokens.
func (w *writer) readVocabulary(columnName string) (*column.Vocabulary, error) {
	name, vocabulary := w.tokenTable(columnName).String(), &column.Vocabulary{IDs: map[string]int{}}
	if w.existing == nil {
		return vocabulary, w.define(w.ctx, w.conn, fmt.Sprintf("CREATE TABLE %s (id integer PRIMARY KEY, token text NOT NULL UNIQUE)", name))
	}
	if table, err := load.Describe(w.ctx, w.conn, name); table == nil {
		return nil, err
	}
	var id int
	var token string
	rows, _ := w.conn.Query(w.ctx, "SELECT id, token FROM "+name) // rows carry the error
	_, err := pgx.ForEachRow(rows, []any{&id, &token}, func() error {
		vocabulary.IDs[token], vocabulary.Last = id, max(id, vocabulary.Last)
		return nil
	})
	return vocabulary, err
}
