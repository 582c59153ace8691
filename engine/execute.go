package engine

import (
	"time"

	"dowse/executor"
	"dowse/sql/bound"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Execute runs a portal. With a positive limit it stops after so many rows, and
// reports that it can go on.
func (s *Session) Execute(name string, limit int64) (suspended bool, err error) {
	if s.settings.SlowStatement >= 0 && s.portals[name] != nil {
		defer s.logIfSlow(s.settings.SlowStatement, time.Now(), s.portals[name].statement.parsed.Text, &err)
	}
	defer s.endCommand(&err)
	if err := s.resume(); err != nil {
		return false, err
	}
	p, err := s.findPortal("portal", name)
	if err != nil {
		return false, err
	}
	s.begin()
	s.startTimer()
	tag, suspended, err := s.execute(p, limit)
	if err != nil {
		return false, err
	}
	s.tx.piped = s.tx.Tx != nil
	if !suspended {
		s.client.Complete(tag)
	}
	return suspended, nil
}

func (s *Session) execute(p *portal, limit int64) (_ Tag, suspended bool, err error) {
	if p.spent {
		return Tag{}, false, p.errCannotRun()
	}
	p.spent = true
	s.showRunning(p)
	if !p.started {
		p.started = true
		s.db.statements.Add(1)
		if err := s.start(p); err != nil {
			return Tag{}, false, err
		}
		// Only a plain query may be left half run.
		if limit > 0 && p.result.Columns != nil && (p.cursor != nil || p.binding.writes) {
			if err := p.materialize(); err != nil {
				return Tag{}, false, err
			}
		}
	}
	if p.result.Columns == nil {
		p.spent = p.tag.Command != ""
		return p.tag, false, nil
	}
	if p.announces {
		s.client.Describe(&p.result)
	}
	if limit <= 0 {
		limit = noLimit
	}
	rows, err := p.drain(limit, func(batch *types.Batch) error { return s.client.Rows(&p.result, batch) })
	p.spent = err != nil
	return Tag{p.tag.Command, rows}, rows == limit, err
}

// start runs a statement that returns no rows, or readies the rows of one that does.
func (s *Session) start(p *portal) (err error) {
	if p.env.View == nil && p.binding.query == nil && !p.announces {
		// Much may have happened since its Bind.
		if err := s.refresh(p.statement); err != nil {
			return err
		}
		p.binding = p.statement.binding
	}
	if p.binding.statement == nil {
		return nil
	}
	p.tag.Command = p.binding.statement.Tag()
	switch t := p.binding.statement.(type) {
	case *bound.Query:
		if err = s.open(p); err == nil && p.result.Columns == nil {
			p.tag.Rows, err = p.drain(noLimit, nil)
		}
		return err
	case *bound.Explain:
		return p.storeText(s.explain(p, t))
	case *bound.CopyFrom:
		return s.copyFrom(p)
	case *bound.CopyTo:
		return s.copyTo(p)

	case *bound.Begin:
		return s.runBegin(t)
	case *bound.Commit:
		p.tag.Command, err = s.runEnd("COMMIT", t.Chain)
		return err
	case *bound.Rollback:
		p.tag.Command, err = s.runEnd("ROLLBACK", t.Chain)
		return err
	case *bound.Savepoint:
		return s.runSavepoint(t.Name)
	case *bound.Release:
		return s.runRelease(t.Name)
	case *bound.RollbackTo:
		return s.runRollbackTo(t.Name)
	case *bound.SetTransaction:
		if !t.Session && !s.inBlock() {
			s.notify(sqlerr.Warning, errNeedsBlock("SET TRANSACTION"))
		}
		return s.setModes(t.Modes, t.Session)
	case *bound.SetConstraints:
		if !s.inBlock() {
			s.notify(sqlerr.Warning, errNeedsBlock("SET CONSTRAINTS"))
		}
		return s.tx.deferred.Set(&p.env, t.Constraints, t.Deferred)
	case *bound.LockTables:
		return s.runLock(t)

	case *bound.Set:
		return s.runSet(t)
	case *bound.Show:
		return p.storeText(s.show(t))
	case *bound.Discard:
		return s.runDiscard(p, t.Target)
	case *bound.StoreDefault:
		return s.runStoreDefault(t)
	case *bound.Unlisten:
		return nil

	case *bound.Prepare:
		return s.runPrepare(p.statement, t)
	case *bound.Execute:
		return s.runExecute(p, t)
	case *bound.Deallocate:
		return s.runDeallocate(t.Name)
	case *bound.DeclareCursor:
		return s.runDeclare(p, t)
	case *bound.Fetch:
		return s.runFetch(p, t)
	case *bound.CloseCursor:
		return s.runClose(p, t.Name)
	}
	return s.runDefinition(p)
}

// takeView gives a portal its view, unless it has one.
func (s *Session) takeView(p *portal) (err error) {
	if p.env.View != nil {
		return nil
	}
	if p.env.View, err = s.snapshot(p.statement); err != nil {
		return err
	}
	// It may have been bound again, which changes the columns only if none were promised.
	if p.binding = p.statement.binding; p.announces && !p.statement.promised {
		p.result.Columns = p.binding.columns
	}
	return nil
}

// open starts a portal's query.
func (s *Session) open(p *portal) error {
	if err := s.takeView(p); err != nil {
		return err
	}
	return p.openProgram()
}

func (s *Session) explain(p *portal, options *bound.Explain) ([]string, error) {
	if err := s.takeView(p); err != nil {
		return nil, err
	}
	defer p.release()
	plan, err := p.binding.planned(&p.env)
	if err != nil {
		return nil, err
	}
	explain := *options
	explain.Query = p.binding.query
	return executor.Explain(plan, &explain, &p.env)
}

func (s *Session) runExecute(p *portal, execute *bound.Execute) error {
	if err := s.redirect(p, execute); err != nil {
		return err
	}
	if execute.Explain == nil {
		return s.start(p)
	}
	if p.tag.Command = "EXPLAIN"; p.binding.query == nil {
		return sqlerr.Unsupported("EXPLAIN of this prepared statement")
	}
	return p.storeText(s.explain(p, execute.Explain))
}

func (s *Session) runLock(l *bound.LockTables) error {
	if !s.inBlock() {
		return errNeedsBlock("LOCK TABLE")
	}
	for _, table := range l.Tables {
		if !l.NoWait {
			if err := s.tx.LockObject(s.context.Ctx, table.OID, l.Mode); err != nil {
				return err
			}
		} else if !s.tx.TryLockObject(table.OID, l.Mode) {
			return sqlerr.New(sqlerr.LockNotAvailable, `could not obtain lock on relation "%s"`, table.Name)
		}
		if s.tx.Catalog().Object(table.OID) == nil {
			return sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, table.Name)
		}
	}
	return nil
}

func (s *Session) runDiscard(p *portal, target string) error {
	all := target == "ALL"
	if all {
		if err := s.standAlone("DISCARD ALL"); err != nil {
			return err
		}
		s.closePortals(func(other *portal) bool { return other != p })
		s.resetSessionUser(false)
		s.useSettings(s.settings.ResetAll())
		s.releaseAdvisoryLocks()
		s.closeStatements()
	}
	if all || target == "PLANS" {
		s.cache, s.shapes = statementCache{}, shapeCache{}
	}
	if all || target == "SEQUENCES" {
		s.sequences = sequenceValues{}
	}
	if (all || target == "TEMP") && s.usedTemporary {
		return s.dropTemporary(s.temporaryName())
	}
	return nil
}

// standAlone refuses a command that must be a transaction by itself.
func (s *Session) standAlone(command string) error {
	if s.inBlock() || s.tx.piped {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", command)
	}
	return nil
}
