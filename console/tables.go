package console

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"dowse/recall"
)

// overview is what a user can choose from. All names of tables, columns and
// indexes in this package are as SQL spells them.
type overview struct {
	User     string   `json:"user"`
	Database string   `json:"database"`
	Tables   []string `json:"tables"` // those with a search index first
	Indexes  []string `json:"indexes"`
	Models   []model  `json:"models"`
}

type model struct {
	Name       string `json:"name"`
	Dimensions int    `json:"dimensions"`
}

var (
	textTypes   = []string{"text", "varchar", "_text", "_varchar"}
	vectorTypes = []string{"vector", "halfvec", "sparsevec", "bit"}
)

func readOverview(ctx context.Context, tx *transaction, _ struct{}) (o overview, err error) {
	err = tx.QueryRow(ctx, `SELECT current_user::text, current_database()::text, ARRAY(
		SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'v') AND c.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
			AND has_schema_privilege(n.oid, 'USAGE')
			AND c.oid IN (SELECT a.attrelid FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
				WHERE t.typname::text = ANY($1::text[]) AND has_column_privilege(a.attrelid, a.attnum, 'SELECT'))
		ORDER BY c.oid NOT IN (SELECT i.indrelid FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
			WHERE m.amname IN ('bm25', 'hnsw')), 1)`, slices.Concat(textTypes, vectorTypes)).Scan(&o.User, &o.Database, &o.Tables)
	if err != nil {
		return o, err
	}
	if o.Indexes, err = recall.Indexes(ctx, tx); err != nil {
		return o, err
	}
	rows, _ := tx.Query(ctx, "SELECT name, dimensions FROM embedding_models() ORDER BY name")
	o.Models, err = pgx.CollectRows(rows, pgx.RowToStructByPos[model])
	return o, err
}

// table describes the part of a table or view that the user may read.
type table struct {
	Name   string `json:"name"`
	IsView bool   `json:"isView"`
	// Key names the primary key's columns, if the user may read them all.
	Key []string `json:"key"`
	// Fields are the columns, and then the expressions that have a search index.
	Fields []*field `json:"fields"`
	// bareName has no schema.
	bareName string
}

type field struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Kind string `json:"kind"` // text, vector or other
	// Indexed says that it has a bm25 or hnsw index, with this Analyzer or these Metrics.
	Indexed    bool     `json:"indexed"`
	Analyzer   string   `json:"analyzer"`
	Metrics    []string `json:"metrics"`
	Dimensions int      `json:"dimensions"` // 0 if the type does not say
	Model      string   `json:"model"`      // that keeps the column embedded

	isExpression bool
}

func newField(name, typeName, spelledType string, modifier int) *field {
	f := &field{Name: name, Type: spelledType, Kind: "other", Metrics: []string{}}
	if slices.Contains(textTypes, typeName) {
		f.Kind = "text"
	} else if slices.Contains(vectorTypes, typeName) {
		f.Kind, f.Dimensions = "vector", max(modifier, 0)
	}
	return f
}

func (t *table) field(name string) *field {
	if i := slices.IndexFunc(t.Fields, func(f *field) bool { return f.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return nil
}

// searchable returns a field that a request named. Only such names enter SQL.
func (t *table) searchable(name, kind string) (*field, error) {
	if f := t.field(name); f != nil && f.Kind == kind {
		return f, nil
	}
	return nil, fmt.Errorf("%s has no %s column %s that you may read", t.Name, kind, name)
}

type tableRequest struct {
	Table string `json:"table"`
}

func describeTable(ctx context.Context, tx *transaction, request tableRequest) (*table, error) {
	t := &table{}
	var oid uint32
	err := tx.QueryRow(ctx, `SELECT c.oid, c.oid::regclass::text, quote_ident(c.relname), c.relkind = 'v', ARRAY(
			SELECT quote_ident(a.attname) FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indexrelid
			WHERE i.indrelid = c.oid AND i.indisprimary AND a.attnum <= i.indnkeyatts ORDER BY a.attnum)
		FROM pg_class c WHERE c.oid = $1::text::regclass`, request.Table).Scan(&oid, &t.Name, &t.bareName, &t.IsView, &t.Key)
	if err != nil {
		return nil, err
	}
	if err := t.readColumns(ctx, tx, oid); err != nil {
		return nil, err
	}
	if len(t.Fields) == 0 {
		return nil, fmt.Errorf("%s has no column that you may read", t.Name)
	}
	if slices.ContainsFunc(t.Key, func(name string) bool { return t.field(name) == nil }) {
		t.Key = []string{}
	}
	return t, t.readIndexes(ctx, tx, oid)
}

func (t *table) readColumns(ctx context.Context, tx *transaction, oid uint32) error {
	var name, typeName, spelledType, model string
	var modifier int
	rows, _ := tx.Query(ctx, `
		SELECT quote_ident(a.attname), t.typname::text, format_type(a.atttypid, a.atttypmod), a.atttypmod, `+recall.ModelOfAttribute+`
		FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
		WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(a.attrelid, a.attnum, 'SELECT')
		ORDER BY a.attnum`, oid)
	_, err := pgx.ForEachRow(rows, []any{&name, &typeName, &spelledType, &modifier, &model}, func() error {
		f := newField(name, typeName, spelledType, modifier)
		f.Model = model
		t.Fields = append(t.Fields, f)
		return nil
	})
	return err
}

func (t *table) readIndexes(ctx context.Context, tx *transaction, oid uint32) error {
	var name, typeName, spelledType, class, analyzer string
	var modifier int
	var isExpression bool
	rows, _ := tx.Query(ctx, `
		SELECT pg_get_indexdef(c.oid, a.attnum, true), t.typname::text, format_type(a.atttypid, a.atttypmod), a.atttypmod,
			i.indkey[a.attnum - 1] = 0, o.opcname::text,
			coalesce((SELECT option_value FROM pg_options_to_table(c.reloptions) WHERE option_name = 'analyzer'), '')
		FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
			JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum <= i.indnkeyatts
			JOIN pg_type t ON t.oid = a.atttypid JOIN pg_opclass o ON o.oid = i.indclass[a.attnum - 1]
		WHERE i.indrelid = $1 AND m.amname IN ('bm25', 'hnsw')
			AND (i.indkey[a.attnum - 1] <> 0 OR has_table_privilege(i.indrelid, 'SELECT'))
		ORDER BY c.oid, a.attnum`, oid)
	_, err := pgx.ForEachRow(rows, []any{&name, &typeName, &spelledType, &modifier, &isExpression, &class, &analyzer}, func() error {
		if isExpression && t.field(name) == nil {
			f := newField(name, typeName, spelledType, modifier)
			f.isExpression = true
			t.Fields = append(t.Fields, f)
		}
		f := t.field(name)
		if f == nil {
			return nil
		}
		if !f.Indexed {
			f.Indexed, f.Analyzer = true, analyzer
		}
		if metric := recall.MetricOf(class); metric != "" && !slices.Contains(f.Metrics, metric) {
			f.Metrics = append(f.Metrics, metric)
		}
		return nil
	})
	return err
}
