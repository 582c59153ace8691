// Package expr is the scalar expression after binding, when every name is
// resolved and every type settled, and its evaluation over batches.
//
// Expressions are immutable, so plans and the catalog share them. The package
// sits below the storage engine because indexes hold expressions too.
//
// Start with Expr here and Compiler in compile.go.
package expr

import (
	"dowse/sql/function"
	"dowse/sql/types"
)

// ColumnID names a column of some intermediate result, uniquely within a
// statement. In an expression that the catalog stores, it is the number of
// the table's column, and Let and MapArray use negative IDs. 0 is no column.
type ColumnID int32

// Kind says what an Expr computes and which of its fields are set.
type Kind uint8

// The kinds. All other SQL is written with these.
const (
	// Const is Value.
	Const Kind = iota
	// Param is the statement's parameter number Index, from 0.
	Param
	// Column reads column ID from the input row or else from an enclosing query.
	Column
	// Call applies Func, a function, operator or cast, to Args. With no Func it
	// is a cast that keeps its one argument's bytes, as from varchar to text.
	Call
	// Fit applies the type modifier Index to Args[0].
	Fit
	// And and Or join any number of Args.
	And
	Or
	// Not negates Args[0].
	Not
	// IsNull tests Args[0].
	IsNull
	// Case has Args of condition, result, condition, result..., then the default.
	Case
	// Coalesce is the first of Args that is not NULL.
	Coalesce
	// Let evaluates Args[0] once and is Args[1], which reads it as column ID.
	Let
	// Any is Args[0] Func ANY (Args[1]), an array; All is the same with ALL.
	Any
	All
	// MapArray is the array Args[0] with each element replaced by Args[1], which
	// reads the element as column ID.
	MapArray
	// ScalarQuery is the one value that Query returns, or NULL for no row.
	ScalarQuery
	// ArrayQuery is Query's values as an array.
	ArrayQuery
	// Exists tests whether Query returns a row.
	Exists
	// AnyQuery is the Or of Args[0] over Query's rows, whose columns it reads.
	// x IN (q) is AnyQuery(x = q's column), and ALL is Not(AnyQuery(Not(...))).
	AnyQuery
)

// Expr is a node of an expression.
type Expr struct {
	Kind  Kind
	Type  *types.Type
	Args  []*Expr
	Func  *function.Func
	Value types.Value
	ID    ColumnID
	Index int32
	// Explicit marks a cast or a Fit that the user wrote.
	Explicit bool
	Query    Query
}

// Query is a subquery: a node of the bound package, which imports this one.
type Query interface {
	Columns() []Output
}

// Output is a column of a query's result.
type Output struct {
	ID   ColumnID
	Type *types.Type
}

// Ref returns the expression that reads the column.
func (o Output) Ref() *Expr { return &Expr{Kind: Column, Type: o.Type, ID: o.ID} }
