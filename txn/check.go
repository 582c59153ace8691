package txn

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Check reads every row and value, which verifies their checksums, and compares
// each index with its table. It returns one error for each damaged table.
func (db *DB) Check(ctx context.Context) (problems []error) {
	view := db.Snapshot()
	defer view.Release()
	for object := range view.catalog.Objects() {
		if table, ok := object.(*catalog.Table); ok && ctx.Err() == nil {
			if err := errors.Join(view.checkTable(ctx, table), view.checkSearchIndexes(ctx, table)); err != nil {
				problems = append(problems, fmt.Errorf("table %q: %w", table.Name, err))
			}
		}
	}
	if ctx.Err() != nil {
		return []error{ctx.Err()}
	}
	return problems
}

func (v *View) checkTable(ctx context.Context, table *catalog.Table) error {
	w := NewWriter(table)
	w.frame.Context = &function.Context{Ctx: ctx}
	if err := w.compile(v.catalog, v.catalog.Indexes(table.OID)); err != nil {
		return err
	}
	var numbers []catalog.ColumnNumber
	for _, column := range table.Columns {
		if !column.Dropped {
			numbers = append(numbers, column.Number)
		}
	}
	reader, columns := NewReader(table, append(numbers, bound.RowID)), make([]*types.Column, len(table.Columns))
	rows, entries := int64(0), make([]int, len(w.indexers))
	for reader.Scan(v); ctx.Err() == nil; {
		batch, err := reader.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			break
		}
		for i, number := range numbers {
			columns[number-1] = batch.Columns[i]
		}
		for i, x := range w.indexers {
			if err := v.checkEntries(x, x.pick(columns), batch.Rows, batch.Columns[len(numbers)].Ints); err != nil {
				return err
			}
			entries[i] += len(x.edits)
		}
		rows += int64(len(batch.Rows))
	}
	if rows != v.RowCount(table) {
		return sqlerr.New(sqlerr.DataCorrupted, "it has %d rows, but %d were committed", rows, v.RowCount(table))
	}
	for i, x := range w.indexers {
		if err := v.checkEntryCount(x.index, entries[i]); err != nil {
			return err
		}
	}
	return nil
}

func (v *View) checkEntries(x *indexer, input []*types.Column, rows []int32, ids []int64) (err error) {
	if x.edits, err = x.appendEdits(x.edits[:0], input, rows, ids); err != nil {
		return err
	}
	for _, e := range x.edits {
		value, found, err := v.source().Get(nil, entrySpace(x.index.Storage), e.Key)
		if err != nil {
			return err
		}
		if !found || !bytes.Equal(value, e.Value) {
			return sqlerr.New(sqlerr.IndexCorrupted, "index %q lacks row %d", x.index.Name, ids[e.slot])
		}
	}
	return nil
}

func (v *View) checkEntryCount(index *catalog.Index, want int) error {
	count, it := 0, v.source().Iter(entrySpace(index.Storage), nil, nil)
	for ok := it.First(); ok; ok = it.Next() {
		count++
	}
	if err := it.Close(); err != nil || count == want {
		return err
	}
	return sqlerr.New(sqlerr.IndexCorrupted, "index %q has %d entries for %d rows", index.Name, count, want)
}

func (v *View) checkSearchIndexes(ctx context.Context, table *catalog.Table) error {
	for _, index := range v.catalog.Indexes(table.OID) {
		if state := v.version.indexes.states[index.Storage]; state != nil {
			if err := state.Check(ctx, TableRows{v, table}); err != nil {
				return fmt.Errorf("index %q: %w", index.Name, err)
			}
		}
	}
	return nil
}
