package executor

import (
	"slices"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// earlyCall is a call of a model that can be sent before it is evaluated, to share
// a batch with others or to run while the statement does something else.
type earlyCall struct {
	*Program
	fn   *function.Func
	args []expr.Evaluator
}

// earlyCall returns nil unless e, which reads no input row, is such a call or a cast of one.
func (b *builder) earlyCall(e *expr.Expr) *earlyCall {
	for e.Kind == expr.Fit || e.Kind == expr.Call && (e.Func == nil || e.Func.Syntax == function.CastSyntax) {
		e = e.Args[0]
	}
	// The arguments are evaluated twice.
	if e.Func == nil || !e.Func.CallsModel || e.Volatility() == function.Volatile || e.HasQuery() {
		return nil
	}
	return &earlyCall{b.Program, e.Func, b.exprList(e.Args, nil).evaluators}
}

// expect adds the call to the next Send.
func (c *earlyCall) expect() error {
	args := make([]types.Value, len(c.args))
	for i, arg := range c.args {
		var err error
		if args[i], err = expr.Scalar(arg); err != nil {
			return err
		}
	}
	c.frame.Embeddings.Expect(c.env.Context, c.fn, args)
	return nil
}

// columnEmbedder computes a self-embedding column in the rows that are written.
type columnEmbedder struct {
	*Program
	target, source catalog.ColumnNumber
	// assigned says that the statement sets the column, and stated that it does so
	// to something other than DEFAULT.
	assigned, stated bool
	vector           expr.Evaluator
	stored           *storedVectors // may be set in an upsert
	oldSource        *types.Column
	needed           []int32
	out              *types.Column
}

// columnEmbedders returns one for each column whose vector m's write may change,
// and adds those that the statement does not set to m.assigned.
func (b *builder) columnEmbedders(m *rowMaker, set []bound.Assignment) (embedders []*columnEmbedder) {
	for _, column := range m.table.Columns {
		if column.Embedding == nil || !m.assigns(column.Number) && !m.assigns(column.Embedding.From) {
			continue
		}
		e := &columnEmbedder{
			Program: b.Program, target: column.Number, source: column.Embedding.From, assigned: m.assigns(column.Number),
			vector: b.evaluator(m.table.EmbedExpr(column.Number), m.table.Outputs()), out: types.NewColumn(column.Type),
		}
		e.stated = slices.ContainsFunc(set, func(a bound.Assignment) bool { return a.Column == e.target && !a.Default })
		if !e.assigned {
			m.assigned = append(m.assigned, e.target)
		}
		embedders = append(embedders, e)
	}
	return embedders
}

// fill gives a vector to the rows that have none, or only one of an earlier text.
func (e *columnEmbedder) fill(row []*types.Column, rows []int32) (err error) {
	if e.stated && function.Restoring(e.env.Context.Session) {
		return nil
	}
	vectors, texts := row[e.target-1], row[e.source-1]
	e.needed = slices.DeleteFunc(append(e.needed[:0], rows...), func(at int32) bool {
		return !vectors.IsNull(at) && (e.assigned || texts.Get(at).Identical(e.oldSource.Get(at)))
	})
	if len(e.needed) == 0 {
		return nil
	}
	e.out.Resize(span(rows))
	e.out.CopyRows(vectors, rows)
	row[e.target-1] = e.out
	if e.stored != nil {
		if e.needed, err = e.stored.take(&types.Batch{Columns: row, Rows: e.needed}, texts, e.out); len(e.needed) == 0 {
			return err
		}
	}
	computed, err := e.vector.Eval(row, e.needed)
	if err != nil {
		return err
	}
	for _, at := range e.needed {
		e.out.Set(at, computed.Get(at))
	}
	return nil
}
