package executor

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/types"
	"dowse/txn"
)

// storedVectors spares an upsert the calls for texts that the table has already,
// so that loading the same data again costs only what has changed.
type storedVectors struct {
	writer   *tableWriter
	arbiters []*catalog.Index
	reader   *txn.Reader // of the text and the vector
}

// reuseVectors lets an upsert's proposed rows take the vectors of the rows in their
// way, unless the statement reads the proposed vector and so may want a fresh one.
func (i *insert) reuseVectors(n *bound.Insert) {
	// A key may be computed after the vectors, and a hidden row must leave no trace.
	if len(i.maker.ofVectors.numbers) > 0 || n.Table.RowSecurity {
		return
	}
	conflict := n.OnConflict
	exprs := append(assignedExprs(conflict.Set), conflict.Where)
	for _, e := range i.maker.embedders {
		read := false
		for _, part := range exprs {
			bound.WalkExpr(part, nil, func(ref *expr.Expr) {
				read = read || ref.Kind == expr.Column && slices.ContainsFunc(conflict.Excluded, func(c bound.ScanColumn) bool {
					return c.ID == ref.ID && c.Number == e.target
				})
			})
		}
		if !read {
			e.stored = &storedVectors{i.writer, conflict.Arbiters, txn.NewReader(n.Table, []catalog.ColumnNumber{e.source, e.target})}
		}
	}
}

// take sets out at the rows whose key belongs to a stored row with the same text,
// and returns the other rows.
func (s *storedVectors) take(proposed *types.Batch, texts, out *types.Column) ([]int32, error) {
	view := s.writer.program.env.View
	holders, err := s.writer.Holders(view, proposed, s.arbiters)
	if err != nil {
		return nil, err
	}
	stored, err := s.reader.Fetch(view, holders)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(proposed.Rows, func(at int32) bool {
		_, found := slices.BinarySearch(stored.Rows, at)
		if found = found && !stored.Columns[1].IsNull(at) && stored.Columns[0].Get(at).Identical(texts.Get(at)); found {
			out.Set(at, stored.Columns[1].Get(at))
		}
		return found
	}), nil
}
