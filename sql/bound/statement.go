package bound

import (
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Statement is any bound statement.
type Statement interface {
	// Tag is the command's name in the protocol, such as SELECT or CREATE TABLE.
	Tag() string
}

// Query is a SELECT, INSERT, UPDATE or DELETE.
type Query struct {
	Command string
	// Root returns one row for each row selected or changed. Its columns are the
	// select list or RETURNING, and match Results by place.
	Root Node
	// Results is nil for a write with no RETURNING.
	Results []ResultColumn
	Params  []*types.Type
	// Tables are all that it reads or writes, to be locked before it runs.
	Tables []TableUse
	// Denied says why it must not run, if its role lacks a privilege.
	Denied *sqlerr.Error
	// ReadsSystem is set if it reads pg_catalog or information_schema.
	ReadsSystem bool
	// Implied holds the table that each search found by a column's name alone.
	Implied map[string]types.OID
	// ColumnNames holds a name for EXPLAIN, such as d.body, at each ColumnID. Its
	// length is the next free ID.
	ColumnNames []string
}

// Tag implements Statement.
func (q *Query) Tag() string { return q.Command }

// NewColumn allocates a column's ID.
func (q *Query) NewColumn(name string) expr.ColumnID {
	if len(q.ColumnNames) == 0 {
		q.ColumnNames = append(q.ColumnNames, "")
	}
	q.ColumnNames = append(q.ColumnNames, name)
	return expr.ColumnID(len(q.ColumnNames) - 1)
}

// ResultColumn describes a result column to the client.
type ResultColumn struct {
	Name     string
	Type     *types.Type
	Modifier int32
	// Table and Number are set if it is a table's column, unchanged.
	Table  types.OID
	Number catalog.ColumnNumber
}

// Access is how a query uses a table.
type Access uint8

// The uses, weakest first.
const (
	ReadAccess Access = iota
	LockAccess
	WriteAccess
)

// TableUse is a table that a query needs.
type TableUse struct {
	Table  *catalog.Table
	Access Access
}

// Explain is EXPLAIN.
type Explain struct {
	Query *Query
	// Costs adds estimated rows, and Timing the times that Analyze measures.
	Analyze, Costs, Timing bool
	// Buffers asks for counts of pages, of which there are none to give.
	Buffers bool
}

// Tag implements Statement.
func (*Explain) Tag() string { return "EXPLAIN" }

// Params returns the types of a statement's parameters.
func Params(s Statement) []*types.Type {
	switch s := s.(type) {
	case *Query:
		return s.Params
	case *Explain:
		return s.Query.Params
	case *DeclareCursor:
		return s.Query.Params
	case *Execute:
		return s.Args.Params
	case *Definition:
		return s.Params
	}
	return nil
}
