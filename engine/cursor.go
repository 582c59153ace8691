package engine

import (
	"dowse/sql/bound"
	"dowse/sql/sqlerr"
)

func (s *Session) runDeclare(p *portal, declare *bound.DeclareCursor) error {
	if !declare.Hold && !s.inBlock() {
		return errNeedsBlock("DECLARE CURSOR")
	}
	cursor, err := s.newPortal(declare.Name, p.statement)
	if err != nil {
		return err
	}
	cursor.env.Params = append(cursor.env.Params, p.env.Params...)
	if err := s.open(cursor); err != nil {
		return err
	}
	cursor.result.Columns = cursor.binding.query.Results
	if declare.Binary {
		cursor.result.Formats = Formats{BinaryFormat}
	}
	cursor.started, cursor.hold, cursor.tag = true, declare.Hold, Tag{Command: "SELECT"}
	return nil
}

func (s *Session) runFetch(p *portal, fetch *bound.Fetch) error {
	cursor, err := s.findPortal("cursor", fetch.Cursor)
	if err != nil {
		return err
	}
	if cursor.spent || cursor.result.Columns == nil {
		return cursor.errCannotRun()
	}
	if !fetch.Move && !sameColumns(p.result.Columns, cursor.result.Columns) {
		return errResultChanged
	}
	skip, take, ok := cursor.span(fetch)
	if !ok {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward")
	}
	cursor.spent = true
	if !cursor.started {
		cursor.started = true
		if err := s.start(cursor); err != nil {
			return err
		}
	}
	if _, err = cursor.drain(skip, nil); err == nil && fetch.Move {
		p.tag.Rows, err = cursor.drain(take, nil)
	} else if err == nil {
		p.cursor, p.quota = cursor, take
	}
	cursor.spent = err != nil
	return err
}

// span says how many rows a FETCH passes over and then takes, unless it would
// have to go back.
func (p *portal) span(fetch *bound.Fetch) (skip, take int64, ok bool) {
	count := fetch.Count
	switch fetch.Direction {
	case bound.Backward:
		count = -count
	case bound.Absolute:
		count -= p.position
	}
	switch {
	case count == 0:
		// It asks for the current row again, and before the first there is none.
		return 0, 0, p.position == 0
	case fetch.Direction == bound.Absolute || fetch.Direction == bound.Relative:
		return count - 1, 1, count > 0
	}
	return 0, count, count > 0
}

func (s *Session) runClose(p *portal, name string) error {
	if name == "" {
		s.closePortals(func(other *portal) bool { return other != p })
		return nil
	}
	cursor := s.portals[name]
	if cursor == nil {
		return sqlerr.New(sqlerr.InvalidCursorName, `cursor "%s" does not exist`, name)
	}
	if cursor == p {
		return sqlerr.New(sqlerr.InvalidCursorState, `cannot drop active portal "%s"`, name)
	}
	s.closePortal(cursor)
	return nil
}

// holdPortals reads the rest of each cursor that is to outlive the transaction.
func (s *Session) holdPortals() error {
	for _, p := range s.portals {
		if p.hold && p.spent {
			s.closePortal(p)
		} else if p.hold {
			if err := s.holdPortal(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdPortal has the session pay for the rows, since many small cursors would each go free.
func (s *Session) holdPortal(p *portal) error {
	if err := p.materialize(); err != nil {
		return err
	}
	bytes := p.account.Used()
	p.account.Clear()
	if err := s.kept.Grow(bytes); err != nil {
		return err
	}
	p.kept += bytes
	return nil
}
