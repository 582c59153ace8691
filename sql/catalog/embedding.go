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
	text := expr.Cast(t.Column(column.Embedding.From).Output().Ref(), types.Text)
	vector := expr.NewCall(function.Embed, types.Vector, expr.NewText(column.Embedding.Model), text, expr.NewText(function.DocumentPurpose))
	return &expr.Expr{Kind: expr.Fit, Type: column.Type, Index: column.Modifier, Args: []*expr.Expr{expr.Cast(vector, column.Type)}}
}
