// Package executor runs plans, as trees of operators that pass batches of typed
// columns upward on demand.
//
// A plan is compiled once for each connection into a Program, which keeps its
// buffers, so running a prepared statement again allocates next to nothing.
//
// Start with Program here and with builder.build in build.go.
package executor

import (
	"context"

	"dowse/memory"
	"dowse/planner"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// Env is what one execution runs in.
type Env struct {
	Context *function.Context
	Tx      *txn.Tx
	// View is the statement's snapshot. The caller releases it after Close.
	View   *txn.View
	Params []types.Value
	Budget *memory.Budget
	// Deferred is the transaction's, and is checked before it commits.
	Deferred *Deferred
	// KeyPrograms is the connection's. If it is nil, they last for one execution.
	KeyPrograms *KeyPrograms
	// Feed supplies the rows of COPY FROM, and nil at their end.
	Feed func() (*types.Batch, error)
}

// Program is a compiled plan. It runs one execution at a time.
type Program struct {
	env      Env
	frame    expr.Frame
	root     operator
	ended    bool
	accounts []*memory.Account
	cleanups []func()
	// rests let go of what must not be held while the client takes its time.
	rests   []func()
	notices []*sqlerr.Error             // of the plan, told by the first execution
	words   map[wordsKey]function.Words // that highlight has asked for in this execution
	keys    *keyChecker                 // nil until a write meets a foreign key
}

// Compile prepares a plan for running.
func Compile(plan *planner.QueryPlan) (*Program, error) {
	return newBuilder(plan).program()
}

// Open starts an execution. Close must follow, even after an error.
func (p *Program) Open(env *Env) error {
	p.attach(env)
	for _, notice := range p.notices {
		p.notify(notice)
	}
	p.notices = nil
	defer p.rest()
	return p.root.open()
}

func (p *Program) rest() {
	for _, rest := range p.rests {
		rest()
	}
}

func (p *Program) attach(env *Env) {
	p.env, p.ended = *env, false
	p.frame.Context, p.frame.Params, p.frame.Indexes = env.Context, env.Params, p
	for _, account := range p.accounts {
		account.Budget = env.Budget
	}
}

// Next returns the next rows, valid until the next call, or nil at the end.
func (p *Program) Next() (*types.Batch, error) {
	if p.ended {
		return nil, nil
	}
	batch, err := p.root.next()
	p.rest()
	if batch == nil && err == nil && p.keys != nil {
		err = p.keys.finish()
	}
	if p.ended = batch == nil || err != nil; err != nil {
		return nil, err
	}
	return batch, nil
}

// Close ends an execution and releases what it held.
func (p *Program) Close() {
	if p.keys != nil {
		p.keys.clear()
	}
	p.release()
}

func (p *Program) release() {
	p.rest()
	for _, cleanup := range p.cleanups {
		cleanup()
	}
	for _, account := range p.accounts {
		account.Clear()
	}
	p.frame.Embeddings.Close()
	p.words = nil
	p.env, p.frame.Params = Env{}, nil
}

func (p *Program) ctx() context.Context { return p.env.Context.Ctx }

// interrupted reports a cancellation or a timeout. Every operator that can make
// rows without reading any asks once for each batch.
func (p *Program) interrupted() error {
	if p.ctx().Err() != nil {
		return context.Cause(p.ctx())
	}
	return nil
}

func (p *Program) notify(notice *sqlerr.Error) {
	if session := p.env.Context.Session; session != nil {
		session.Notify(sqlerr.Notice, notice)
	}
}
