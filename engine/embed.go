package engine

import (
	"dowse/embedding"
	"dowse/sql/function"
)

func (s sessionState) Models() embedding.Models { return s.db.models }

func (s sessionState) Model(name string, caller *function.Func) (*embedding.Model, error) {
	if err := s.rights().NeedToCall(caller); err != nil {
		return nil, err
	}
	return s.db.models.Named(name)
}
