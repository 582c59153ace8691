package engine

import (
	"strconv"

	"dowse/executor"
	"dowse/executor/ddl"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
)

// A session's temporary tables are in a schema of its own. After a crash, txn drops it.

func (s *Session) temporaryName() string { return "pg_temp_" + strconv.Itoa(int(s.id)) }

// temporarySchema returns the session's temporary schema, or nil if it has none.
func (s *Session) temporarySchema(c *catalog.Catalog) catalog.Object {
	return c.Named(catalog.Schemas, s.database.OID, s.temporaryName())
}

// provideTemporarySchema makes the session's temporary schema if a statement needs it.
func (s *Session) provideTemporarySchema(st *statement) {
	if !st.parsed.CreatesTemporary() || s.temporarySchema(s.tx.Catalog()) != nil {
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
	schema := s.temporarySchema(s.tx.Catalog())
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
	_, err = s.define(&statement{parsed: parsed[0]}, &executor.Env{Context: &s.context, Tx: s.tx.Tx, Budget: s.context.Budget})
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
