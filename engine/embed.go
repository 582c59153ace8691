package engine

import (
	"dowse/embedding"
	"dowse/sql/function"
)

func (s sessionState) Models() embedding.Models { return s.db.models }

func (s sessionState) Model(name string, _ *function.Func) (*embedding.Model, error) {
	return s.db.models.Named(name)
}
