package catalog

import (
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/types"
)

// Embedding says how a self-embedding column gets its vectors.
type Embedding struct {
	Model string
	From  ColumnNumber
}

// The names of an Embedding's fields as a column's options.
const (
	EmbedModelOption = "embed_model"
	EmbedFromOption  = "embed_from"
)

// IsEmbedded reports whether a column is self-embedding.
func (t *Table) IsEmbedded(number ColumnNumber) bool { return t.Column(number).Embedding != nil }

// EmbedExpr returns what computes a self-embedding column from its row.
func (t *Table) EmbedExpr(number ColumnNumber) *expr.Expr {
	column := t.Column(number)
	text := func(s string) *expr.Expr { return expr.NewConst(types.Text, types.Value{Str: s}) }
	cast := func(e *expr.Expr, to *types.Type) *expr.Expr {
		if e.Type == to {
			return e
		}
		found, _ := function.FindCast(e.Type, to)
		return &expr.Expr{Kind: expr.Call, Type: to, Func: found.Func, Args: []*expr.Expr{e}}
	}
	vector := &expr.Expr{Kind: expr.Call, Type: types.Vector, Func: function.Embed, Args: []*expr.Expr{
		text(column.Embedding.Model), cast(t.Column(column.Embedding.From).Output().Ref(), types.Text), text(function.DocumentPurpose),
	}}
	return &expr.Expr{Kind: expr.Fit, Type: column.Type, Index: column.Modifier, Args: []*expr.Expr{cast(vector, column.Type)}}
}
