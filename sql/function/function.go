// Package function declares every SQL function, operator, cast and aggregate
// once, in tables that the binder, the executor and pg_catalog all read.
//
// A function works on whole columns. The binder settles the types, so nothing
// here inspects a value to learn what it is.
//
// Start with Func, then registry.go for how one is declared and kernel.go for
// the adapters that make a kernel of a Go function. The other files each
// declare a family.
package function

import (
	"context"
	"math/rand/v2"
	"time"

	"dowse/embedding"
	"dowse/memory"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Volatility says how long a function's result for the same arguments holds.
type Volatility uint8

// The volatilities, as in Postgres.
const (
	Immutable Volatility = iota // for ever
	Stable                      // through one statement
	Volatile                    // not at all
)

// Syntax says how a call is written.
type Syntax uint8

// The ways to write a call.
const (
	CallSyntax     Syntax = iota // name(args)
	OperatorSyntax               // Name is the symbol; with one argument it is a prefix
	CastSyntax                   // arg::type
)

// Comparison marks the operators that agree with their type's Compare and
// AppendKey, which lets the planner use indexes, hashing and statistics.
type Comparison uint8

// The comparisons.
const (
	NotComparison Comparison = iota
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// Func is one overload. Exactly one of Kernel, NewAggregate, OpenRows and
// Window is set.
type Func struct {
	Name   string
	Syntax Syntax
	// Args and Returns may be polymorphic, such as anyarray. A variadic function
	// repeats its last argument, and gets each value as a column of its own.
	Args     []*types.Type
	Variadic bool
	Returns  *types.Type
	// ArgNames allows name => value. Defaults are the text forms of the last
	// arguments' values, which the binder fills in.
	ArgNames []string
	Defaults []string

	Volatility Volatility
	// Stateful marks a volatile function that changes or reads the connection's
	// state, so that the number and the order of its calls can be told.
	Stateful bool
	// CallsModel marks embed and try_embed, which are best given many rows at once.
	CallsModel bool
	// TakesNulls is false for a strict function: a row with a NULL argument
	// never reaches it, and gives NULL (or no rows, or is not aggregated).
	TakesNulls bool
	Comparison Comparison

	Kernel       Kernel
	NewAggregate func(args []*types.Type, result *types.Type) Aggregate
	OpenRows     func(ctx *Context, args []types.Value, argTypes []*types.Type) (Rows, error)
	// OrderedSet marks an aggregate that is called WITHIN GROUP. Its last argument
	// is the ORDER BY's one expression, and its rows come in that order.
	OrderedSet bool
	// Columns names the outputs of a function that returns a set of records.
	Columns []OutColumn
	// Window marks row_number and its kin, which the executor computes itself.
	Window bool
}

// OutColumn is one output of a function that returns records.
type OutColumn struct {
	Name string
	Type *types.Type
}

// Kernel computes call.Out at each of the rows. Out is already long enough
// and holds no NULLs there. An argument may be a constant: read through Slot.
type Kernel func(call *Call, rows []int32) error

// Call is one place in a statement where a function is called. The columns'
// types are concrete, even for a polymorphic function.
type Call struct {
	*Context
	Args []*types.Column
	Out  *types.Column
	// State is the kernel's to keep between batches and executions, such as the
	// last pattern that it compiled.
	State any
	// Embeddings are the execution's.
	Embeddings *Embeddings
	// Indexes are the running plan's, or point to nil.
	Indexes *TextIndexes

	arena  []byte         // see keep
	buffer []byte         // see scratch
	values []types.Value  // one row's arguments
	work   memory.Account // see makeRoom
}

// Aggregate keeps one running state for each group, numbered from 0.
type Aggregate interface {
	// Grow adds empty states until there are the given number.
	Grow(groups int)
	// Add folds args' values at each row into the group groups[row]. It returns
	// about how many bytes of variable size the states gained.
	Add(ctx *Context, args []*types.Column, rows, groups []int32) (int64, error)
	// Result returns a group's value so far. More rows may be added after it.
	Result(ctx *Context, group int32) (types.Value, error)
}

// Rows yields the result of a set-returning function: it appends at most
// limit rows to out and returns how many, with 0 at the end.
type Rows func(out []*types.Column, limit int) (int, error)

// Context is the statement that a function runs in.
type Context struct {
	types.Env
	Ctx            context.Context
	StatementStart time.Time
	// Budget, if set, pays for the work on large values.
	Budget *memory.Budget
	// Session is nil where only immutable functions run, as in an index build.
	Session Session
	// Random is made at first use. Keeping it between a connection's statements
	// is what makes setseed last.
	Random *rand.Rand
}

// Session is the connection's state, as functions see it.
type Session interface {
	Setting(name string) (string, bool)
	SetSetting(name, value string, local bool) error
	Notify(severity sqlerr.Severity, notice *sqlerr.Error)

	NextValue(sequence types.OID) (int64, error)
	CurrentValue(sequence types.OID) (int64, error)
	LastValue() (int64, error)
	SetValue(sequence types.OID, value int64, called bool) error

	// Models lists the embedding models, and Model returns one for a function to call.
	Models() embedding.Models
	Model(name string, caller *Func) (*embedding.Model, error)
}
