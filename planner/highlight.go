package planner

import (
	"cmp"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
)

// withHighlightIndex makes a call of highlight read its text as MATCH would: by
// the bm25 index on that text, or failing that on an expression of its column.
func (p *planner) withHighlightIndex(e *expr.Expr) *expr.Expr {
	if e.Func == nil || e.Func.Name != "highlight" {
		return e
	}
	var column *expr.Expr
	e.Args[0].Walk(func(part *expr.Expr) {
		if part.Kind == expr.Column && p.origins[part.ID].scan != nil {
			column = cmp.Or(column, part)
		}
	})
	if column == nil {
		return e
	}
	scan := p.origins[column.ID].scan
	var best *catalog.Index
	bestMerit := 0
	for _, index := range p.catalog.Indexes(scan.Table.OID) {
		merit := 0
		for _, key := range index.Keys {
			indexed := onScan(scan, key.Expr)
			indexed.Walk(func(part *expr.Expr) {
				if expr.Equal(part, column) {
					merit = max(merit, 2)
				}
			})
			if expr.Equal(indexed.Uncast(), e.Args[0].Uncast()) {
				merit = 4
			}
		}
		if index.Predicate != nil {
			merit--
		}
		if index.Method == catalog.BM25 && merit > bestMerit {
			best, bestMerit = index, merit
		}
	}
	if best == nil {
		return e
	}
	call := withArgs(e, e.Args)
	call.Func = function.HighlightByIndex(e.Func, best.OID)
	return call
}
