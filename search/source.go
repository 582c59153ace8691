package search

import (
	"context"
	"slices"
	"time"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// source computes keys from a table's rows.
type source struct {
	keys      []*expr.Expr
	predicate *expr.Expr
	numbers   []catalog.ColumnNumber
	columns   []expr.Output // of the batches that Table.Read gives for numbers
}

func sourceOf(index *catalog.Index) source {
	keys := make([]*expr.Expr, len(index.Keys))
	for i, key := range index.Keys {
		keys[i] = key.Expr
	}
	if index.Method == catalog.BM25 {
		// BM25 statistics cover the whole table, so even a partial index holds every
		// row. Its predicate says which queries use it.
		return newSource(keys, nil)
	}
	return newSource(keys, index.Predicate)
}

func newSource(keys []*expr.Expr, predicate *expr.Expr) source {
	s := source{keys: keys, predicate: predicate, columns: []expr.Output{{Type: types.Int8}}}
	for _, e := range append(slices.Clip(keys), predicate) {
		e.Walk(func(node *expr.Expr) {
			if node.Kind == expr.Column && node.ID > 0 && expr.IndexOf(s.columns, node.ID) < 0 {
				s.numbers = append(s.numbers, catalog.ColumnNumber(node.ID))
				s.columns = append(s.columns, expr.Output{ID: node.ID, Type: node.Type})
			}
		})
	}
	return s
}

// read visits the keys of those of the rows that satisfy the predicate.
func (s *source) read(ctx context.Context, table Table, ids []int64, visit func(ids []int64, keys []*types.Column, rows []int32) error) error {
	if len(ids) == 0 {
		return nil
	}
	compiler := expr.Compiler{Frame: &expr.Frame{Context: &function.Context{Ctx: ctx, Env: types.Env{Location: time.UTC}}}}
	evaluators, err := compiler.CompileAll(s.keys, s.columns)
	if err != nil {
		return err
	}
	predicate, err := compiler.CompilePredicate(s.predicate, s.columns)
	if err != nil {
		return err
	}
	keys := make([]*types.Column, len(evaluators))
	return table.Read(ctx, s.numbers, ids, func(batch *types.Batch) error {
		rows, err := predicate.Select(batch.Columns, batch.Rows)
		if len(rows) == 0 {
			return err
		}
		for i, evaluator := range evaluators {
			if keys[i], err = evaluator.Eval(batch.Columns, rows); err != nil {
				return err
			}
		}
		return visit(batch.Columns[0].Ints, keys, rows)
	})
}

// ComputesKeys reports whether an index is a search index with an expression.
func ComputesKeys(index *catalog.Index) bool {
	return IsIndex(index) && (index.Predicate != nil || slices.ContainsFunc(index.Keys, func(key catalog.IndexKey) bool { return key.Column() == 0 }))
}

// CheckKeys returns the error, if any, that indexing the rows would meet.
func CheckKeys(ctx context.Context, index *catalog.Index, table Table, ids []int64) error {
	source := sourceOf(index)
	return source.read(ctx, table, ids, func([]int64, []*types.Column, []int32) error { return nil })
}
