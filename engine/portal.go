package engine

import (
	"context"
	"math"
	"slices"

	"dowse/executor"
	"dowse/executor/rowset"
	"dowse/memory"
	"dowse/planner"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// portal is one execution of a statement, whose rows may be taken in parts. A
// cursor is a portal too.
type portal struct {
	name      string
	serial    uint64
	statement *statement
	binding   *binding
	// text is what the client sent, if the statement is a shared one.
	text string
	env  executor.Env
	// result has no Columns if the statement returns no rows.
	result Result
	// announces is set if the client has not been told the columns.
	announces bool
	// hold is set for a cursor that outlives its transaction.
	hold bool

	started bool
	// spent is set while it runs, and stays set if it fails or has no rows to return.
	spent bool
	// tag counts the rows of a statement that returns none.
	tag Tag

	// The rows come from one of a program, a cursor or a store.
	program *executor.Program
	plan    *planner.QueryPlan
	cursor  *portal
	quota   int64 // of the cursor's rows
	stored  *rowset.Store
	reader  rowset.Reader
	account memory.Account
	kept    int64 // bytes of stored that have moved to the session's account

	// pending is what is left of the source's last batch, and part what was last taken of it.
	pending, part types.Batch
	// position is how many rows have been taken.
	position int64
	ended    bool
}

func (s *Session) newPortal(name string, st *statement) (*portal, error) {
	if old := s.portals[name]; old != nil {
		if name != "" {
			return nil, sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, name)
		}
		s.closePortal(old)
	}
	columns, formats, err := s.columnsOf(st.binding)
	if err != nil {
		return nil, err
	}
	p := s.spare
	if s.spare = nil; p == nil {
		p = new(portal)
	}
	s.serial++
	env := s.executorEnv()
	env.Params = p.env.Params[:0]
	*p = portal{
		name: name, serial: s.serial, statement: st, binding: st.binding,
		env:     env,
		result:  Result{Columns: columns, Formats: append(p.result.Formats[:0], formats...), Env: s.env()},
		account: memory.Account{Budget: env.Budget},
	}
	s.portals[name] = p
	return p, nil
}

func (s *Session) findPortal(kind, name string) (*portal, error) {
	p := s.portals[name]
	switch {
	case s.tx.failed && (p == nil || !p.statement.survivesFailure()):
		return nil, errFailedTransaction
	case p == nil:
		return nil, sqlerr.New(sqlerr.InvalidCursorName, `%s "%s" does not exist`, kind, name)
	}
	return p, nil
}

func (p *portal) errCannotRun() error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, p.name)
}

// DescribePortal returns a portal's result, or nil if it returns no rows.
func (s *Session) DescribePortal(name string) (*Result, error) {
	p, err := s.findPortal("portal", name)
	if err != nil {
		return nil, s.Fail(err)
	}
	if p.result.Columns == nil {
		return nil, nil
	}
	return &p.result, nil
}

// ClosePortal closes a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) (err error) {
	defer s.endCommand(&err)
	if p := s.portals[name]; p != nil {
		s.closePortal(p)
	}
	return nil
}

// closePortal may be called again, and by the portal's own statement, which
// keeps its result and tag.
func (s *Session) closePortal(p *portal) {
	if s.portals[p.name] != p {
		return
	}
	delete(s.portals, p.name)
	p.release()
	p.account.Clear()
	s.kept.Shrink(p.kept)
	clear(p.env.Params)
	p.statement, p.binding, p.text, p.stored, p.reader = nil, nil, "", nil, rowset.Reader{}
	s.spare = p
}

func (s *Session) closePortals(doomed func(*portal) bool) {
	for _, p := range s.portals {
		if doomed(p) {
			s.closePortal(p)
		}
	}
}

// openProgram starts the portal's query on its view.
func (p *portal) openProgram() (err error) {
	if p.program, err = p.binding.takeProgram(&p.env); err != nil {
		return err
	}
	p.plan = p.binding.plan
	return p.program.Open(&p.env)
}

// release lets go of the portal's program and view.
func (p *portal) release() {
	if program, b := p.program, p.binding; program != nil {
		p.program = nil
		program.Close()
		// Most statements that run once never run again, and one that was cut short
		// may have panicked.
		if p.ended && b.runs > 1 && b.plan == p.plan {
			b.program.Set(program)
			b.idle = true
		}
	}
	if p.env.View != nil {
		p.env.View.Release()
	}
	p.env.View, p.env.Feed, p.cursor, p.pending, p.part = nil, nil, nil, types.Batch{}, types.Batch{}
}

// noLimit takes all of a portal's rows.
const noLimit = math.MaxInt64

// next returns at most so many of the portal's rows, or nil at their end.
func (p *portal) next(most int64) (*types.Batch, error) {
	if len(p.pending.Rows) == 0 {
		batch, err := p.read()
		if batch == nil || err != nil {
			return nil, err
		}
		p.pending = *batch
	}
	n := min(int64(len(p.pending.Rows)), most)
	p.part = types.Batch{Columns: p.pending.Columns, Rows: p.pending.Rows[:n]}
	p.pending.Rows, p.position = p.pending.Rows[n:], p.position+n
	return &p.part, nil
}

func (p *portal) read() (batch *types.Batch, err error) {
	if ctx := p.env.Context.Ctx; ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	switch {
	case p.program != nil:
		batch, err = p.program.Next()
	case p.cursor != nil && p.quota > 0:
		p.cursor.spent = true
		if batch, err = p.cursor.next(p.quota); batch != nil {
			p.quota -= int64(len(batch.Rows))
		}
		p.cursor.spent = err != nil
	case p.stored != nil:
		batch = p.reader.Next(p.stored)
	}
	if p.ended = batch == nil && err == nil; p.ended {
		p.release()
	}
	return batch, err
}

// drain gives consume, which may be nil, at most so many rows, and counts them.
func (p *portal) drain(most int64, consume func(*types.Batch) error) (rows int64, err error) {
	for rows < most {
		batch, err := p.next(most - rows)
		if batch == nil || err != nil {
			return rows, err
		}
		rows += int64(len(batch.Rows))
		if consume != nil {
			if err := consume(batch); err != nil {
				return rows, err
			}
		}
	}
	return rows, nil
}

func (p *portal) newStore() *rowset.Store {
	columnTypes := make([]*types.Type, len(p.result.Columns))
	for i, column := range p.result.Columns {
		columnTypes[i] = column.Type
	}
	return rowset.NewStore(columnTypes, &p.account)
}

// materialize runs the portal's statement to its end and keeps the rows not yet taken.
func (p *portal) materialize() error {
	if p.stored != nil {
		return nil
	}
	store, position, ended := p.newStore(), p.position, p.ended
	_, err := p.drain(noLimit, func(batch *types.Batch) error { return store.Append(batch.Columns, batch.Rows) })
	p.stored, p.position, p.ended = store, position, ended
	return err
}

// storeText makes cells of text, row after row, the portal's rows.
func (p *portal) storeText(cells []string, err error) error {
	p.stored = p.newStore()
	row := types.NewBatch(slices.Repeat([]*types.Type{types.Text}, len(p.result.Columns)))
	for ; len(cells) > 0 && err == nil; cells = cells[len(row.Columns):] {
		for i, column := range row.Columns {
			column.Strings = cells[i : i+1]
		}
		err = p.stored.Append(row.Columns, types.FirstRows(1))
	}
	return err
}
