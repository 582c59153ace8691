package engine

import (
	"context"
	"strconv"
	"time"

	"dowse/executor"
	"dowse/executor/ddl"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/parser"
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

func (s *Session) temporaryName() string { return "pg_temp_" + strconv.Itoa(int(s.id)) }

// provideTemporarySchema makes the session's temporary schema if a statement needs it.
func (s *Session) provideTemporarySchema(st *statement) {
	if !st.parsed.CreatesTemporary() || s.tx.Catalog().Named(catalog.Schemas, s.database.OID, s.temporaryName()) != nil {
		return
	}
	s.usedTemporary = true
	s.tx.Put(&catalog.Schema{
		Header:    catalog.Header{OID: s.tx.NewOID(), Parent: s.database.OID, Name: s.temporaryName()},
		Temporary: true,
	})
}

// applyOnCommit empties or drops the temporary tables that ask for it at each commit.
func (s *Session) applyOnCommit() error {
	if !s.usedTemporary {
		return nil
	}
	schema := s.tx.Catalog().Named(catalog.Schemas, s.database.OID, s.temporaryName())
	if schema == nil {
		return nil
	}
	env := s.executorEnv()
	return ddl.BeforeCommit(&env, schema.Head().OID)
}

// dropTemporary drops a temporary schema in the open transaction, with all in it.
func (s *Session) dropTemporary(name string) error {
	schema := s.tx.Catalog().Named(catalog.Schemas, s.database.OID, name)
	if schema == nil {
		return nil
	}
	parsed, err := parser.Parse("DROP SCHEMA " + parser.QuoteName(name) + " CASCADE")
	if err != nil {
		return err
	}
	client := s.client
	s.client, s.internal = silentClient{}, true
	defer func() { s.client, s.internal = client, false }()
	_, err = s.define(&statement{parsed: parsed[0]}, &executor.Env{Context: &s.context, Tx: s.tx.Tx, Budget: s.db.store.Budget()})
	return err
}

// silentClient takes the notices of statements that no client sent.
type silentClient struct{ Client }

func (silentClient) Notify(sqlerr.Severity, *sqlerr.Error) {}

// dropLeftovers drops a temporary schema whose session has ended, in a
// transaction of its own.
func (db *DB) dropLeftovers(database *catalog.Database, schema string) (err error) {
	s := db.newSession(silentClient{})
	if err := s.identify(db.catalog(), Login{Database: database.Name}); err != nil {
		return err
	}
	defer s.endCommand(&err)
	s.begin()
	if err := s.dropTemporary(schema); err != nil {
		return err
	}
	return s.commit()
}

// dropAbandonedSchemas drops the temporary schemas that a crash left behind.
func (db *DB) dropAbandonedSchemas() error {
	c := db.catalog()
	for object := range c.Objects() {
		if schema, ok := object.(*catalog.Schema); ok && schema.Temporary {
			if err := db.dropLeftovers(catalog.Get[*catalog.Database](c, schema.Parent), schema.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
