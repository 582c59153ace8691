package executor

import (
	"strings"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// tableWriter is a txn.Writer with the foreign keys that its table is in.
type tableWriter struct {
	*txn.Writer
	program *Program
	table   *catalog.Table
	links   tableLinks
}

func (b *builder) tableWriter(table *catalog.Table) *tableWriter {
	return &tableWriter{Writer: txn.NewWriter(table), program: b.Program, table: table}
}

func (w *tableWriter) open() error {
	if err := w.Open(w.program.env.Context, w.program.env.Tx); err != nil {
		return err
	}
	return w.links.refresh(w.program, w.table)
}

// appendWritten appends the written rows' columns that a statement returns.
func appendWritten(dst []*types.Column, written []bound.ScanColumn, ids *types.Column, row []*types.Column) []*types.Column {
	for _, column := range written {
		if column.Number == bound.RowID {
			dst = append(dst, ids)
		} else {
			dst = append(dst, row[column.Number-1])
		}
	}
	return dst
}

// about names the table in an error's fields.
func (p *Program) about(table *catalog.Table, e *sqlerr.Error) *sqlerr.Error {
	if schema := p.env.Tx.Catalog().Object(table.Parent); schema != nil {
		e.Schema = schema.Head().Name
	}
	e.Table = table.Name
	return e
}

// maxValueShown is where Postgres cuts a value in an error's detail, in bytes.
const maxValueShown = 64

func (p *Program) formatRow(columns []*types.Column, row int32) string {
	return strings.Join(mapSlice(columns, func(column *types.Column) string {
		if column.IsNull(row) {
			return "null"
		}
		text := string(column.Type.Format(&p.env.Context.Env, nil, column.Get(row)))
		if len(text) > maxValueShown {
			return strings.ToValidUTF8(text[:maxValueShown], "") + "..."
		}
		return text
	}), ", ")
}
