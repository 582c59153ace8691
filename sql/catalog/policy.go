package catalog

import (
	"slices"

	"dowse/sql/types"
)

// Policy is a rule of row-level security on a table.
type Policy struct {
	OID     types.OID
	Name    string
	Comment string `json:",omitempty"`
	// Commands is one of Select, Insert, Update and Delete, or AllCommands.
	Commands    Privileges
	Restrictive bool `json:",omitempty"`
	Roles       []types.OID
	// Using says which stored rows a command reaches, and Check which it may write.
	Using, Check *Condition `json:",omitempty"`
}

// AllCommands are those of a policy FOR ALL.
const AllCommands = Select | Insert | Update | Delete

// Condition is a policy's expression. It may hold subqueries, so it is kept as a
// view's query is: as text, with what its names meant.
type Condition struct {
	// SQL is a SELECT of just the expression, which calls its table Relation.
	SQL, Relation string
	// Sources begins with the policy's own table, under no name.
	Sources  []ViewSource
	Literals []ViewLiteral `json:",omitempty"`
}

// AsView returns a view that pins the condition's names.
func (c *Condition) AsView() *View {
	return &View{SQL: c.SQL, Sources: c.Sources, Literals: c.Literals}
}

// conditions returns those of Using and Check that the policy has.
func (p *Policy) conditions() []*Condition {
	return slices.DeleteFunc([]*Condition{p.Using, p.Check}, func(c *Condition) bool { return c == nil })
}

// References returns what the policy's conditions name.
func (p *Policy) References() (oids []types.OID) {
	for _, c := range p.conditions() {
		oids = append(oids, References(c.AsView())...)
	}
	return oids
}

// Reads reports whether a condition of the policy reads a column of a table or a view.
func (p *Policy) Reads(relation types.OID, number ColumnNumber) bool {
	return slices.ContainsFunc(p.conditions(), func(c *Condition) bool { return c.AsView().Reads(relation, number) })
}
