package expr

import (
	"encoding/json"
	"fmt"
	"slices"

	"dowse/sql/function"
	"dowse/sql/types"
)

// storedExpr is an expression in the catalog, which holds no parameters and no
// subqueries. A kind is stored by its name and a function by its signature.
type storedExpr struct {
	Kind     string
	Type     *types.Type
	Args     []*Expr     `json:",omitempty"`
	Func     string      `json:",omitempty"`
	Value    types.Value `json:",omitzero"`
	ID       ColumnID    `json:",omitempty"`
	Index    int32       `json:",omitempty"`
	Explicit bool        `json:",omitempty"`
}

var storedKinds = []string{
	Const: "const", Column: "column", Call: "call", Fit: "fit", And: "and", Or: "or", Not: "not",
	IsNull: "is null", Case: "case", Coalesce: "coalesce", Let: "let", Any: "any", All: "all", MapArray: "map",
}

// MarshalJSON returns the stored form.
func (e *Expr) MarshalJSON() ([]byte, error) {
	if e.Kind == Param || e.Query != nil {
		return nil, fmt.Errorf("an expression of kind %d cannot be stored", e.Kind)
	}
	s := storedExpr{storedKinds[e.Kind], e.Type, e.Args, "", e.Value, e.ID, e.Index, e.Explicit}
	if e.Func != nil {
		s.Func = e.Func.Signature()
	}
	return json.Marshal(s)
}

// UnmarshalJSON reads the stored form.
func (e *Expr) UnmarshalJSON(data []byte) error {
	var s storedExpr
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	kind := slices.Index(storedKinds, s.Kind)
	if kind < 0 {
		return fmt.Errorf("unknown kind of expression %q", s.Kind)
	}
	*e = Expr{Kind: Kind(kind), Type: s.Type, Args: s.Args, Value: s.Value, ID: s.ID, Index: s.Index, Explicit: s.Explicit}
	if s.Func != "" {
		if e.Func = function.BySignature(s.Func); e.Func == nil {
			return fmt.Errorf("unknown function %s", s.Func)
		}
	}
	return nil
}

// Instantiate returns a stored expression as part of a statement. It reads column(n)
// for the table's column n, and each Let and MapArray names a newLocal.
func (e *Expr) Instantiate(column func(number ColumnID) *Expr, newLocal func(*types.Type) ColumnID) *Expr {
	locals := map[ColumnID]ColumnID{}
	return e.Rewrite(func(e *Expr) *Expr {
		switch {
		case e.ID == 0:
			return e
		case e.ID > 0:
			return column(e.ID)
		case locals[e.ID] == 0:
			locals[e.ID] = newLocal(e.Type)
		}
		renamed := *e
		renamed.ID = locals[e.ID]
		return &renamed
	})
}
