package engine

import (
	"context"
	"time"

	"dowse/executor"
	"dowse/executor/ddl"
	"dowse/sql/bound"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// runDefinition runs a statement that changes the catalog.
func (s *Session) runDefinition(p *portal) (err error) {
	command := p.tag.Command
	if definition, ok := p.binding.statement.(*bound.Definition); ok && definition.StandAlone != "" {
		if err := s.standAlone(definition.StandAlone); err != nil {
			return err
		}
	}
	if s.tx.ReadOnly && command != "VACUUM" && command != "ANALYZE" {
		return errReadOnly(command)
	}
	if command == "DROP DATABASE" {
		// Before it takes locks, which a closing connection may need.
		if err := s.awaitDepartures(p.binding.statement.(*bound.Definition)); err != nil {
			return err
		}
	}
	p.tag.Rows, err = s.define(p.statement, &p.env)
	return err
}

// maxDefinitionTries ends a definition that other transactions keep overtaking.
const maxDefinitionTries = 100

// define runs a definition, again if what it changes changed while it waited.
func (s *Session) define(st *statement, env *executor.Env) (int64, error) {
	for try := 1; ; try++ {
		before, committed := s.tx.Savepoint(), s.db.catalog()
		rows, err := s.defineOnce(st, *env)
		// With nothing committed meanwhile, another try would fail the same way.
		if !txn.IsSchemaChange(err) || s.tx.Isolation() != txn.ReadCommitted || s.db.catalog() == committed || try == maxDefinitionTries {
			return rows, err
		}
		s.tx.RollbackTo(before)
	}
}

func (s *Session) defineOnce(st *statement, env executor.Env) (int64, error) {
	env.View = s.view()
	defer env.View.Release()
	if err := s.refreshIn(st, s.tx.Catalog()); err != nil {
		return 0, err
	}
	return ddl.Run(&env, st.binding.statement)
}

// departureTime is how long DROP DATABASE waits for connections that are closing.
const departureTime = 5 * time.Second

// awaitDepartures fails a DROP DATABASE if the database stays in use.
func (s *Session) awaitDepartures(definition *bound.Definition) error {
	drop, exists := definition.Steps[0].(*bound.Drop)
	if !exists {
		return nil
	}
	database := drop.Objects[0].Head()
	if database.OID == s.database.OID {
		return sqlerr.New(sqlerr.ObjectInUse, "cannot drop the currently open database")
	}
	for deadline := time.Now().Add(departureTime); s.db.inUse(database.OID); {
		if time.Now().After(deadline) {
			return sqlerr.New(sqlerr.ObjectInUse, `database "%s" is being accessed by other users`, database.Name)
		}
		select {
		case <-s.context.Ctx.Done():
			return context.Cause(s.context.Ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

func (db *DB) inUse(database types.OID) bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, s := range db.sessions {
		if s.database.OID == database {
			return true
		}
	}
	return false
}
