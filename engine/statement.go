package engine

import (
	"slices"

	"dowse/executor"
	"dowse/internal/lock"
	"dowse/memory"
	"dowse/planner"
	"dowse/sql/binder"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
)

// statement is a parsed statement, and what it meant when it was last bound.
type statement struct {
	parsed parser.Statement
	// declared are the types that its parameters must have; 0 leaves one open.
	declared    []types.OID
	inferParams bool
	// lifted is set if its parameters stand for a text's literals.
	lifted bool
	// promised is set once a client relies on the result's columns.
	promised bool
	// implied holds the tables that a prepared statement's searches found for themselves.
	implied map[string]types.OID
	binding *binding
}

// binding is a bound statement with its plan and program, each made when first
// needed. It holds while the catalog, the search path and the user stay as they were.
type binding struct {
	catalog    *catalog.Catalog // nil if it must be bound anew each time
	searchPath string
	actor      settings.Actor
	// authority is the catalog that its privileges come from.
	authority *catalog.Catalog

	statement bound.Statement
	// query is the query that the statement runs, if any.
	query   *bound.Query
	columns []bound.ResultColumn
	// writes is set if the query changes or locks rows.
	writes bool

	plan *planner.QueryPlan
	// program keeps the buffers of earlier runs. No portal is running it if idle is set.
	program memory.Soft[executor.Program]
	idle    bool
	runs    int
}

func (st *statement) empty() bool { return st.parsed.Tree == nil }

// survivesFailure reports whether it may run in a failed transaction.
func (st *statement) survivesFailure() bool { return st.empty() || st.parsed.EndsFailure() }

// parse returns the statements of a text, from the cache if it has them.
func (s *Session) parse(key cacheKey, declared []types.OID) ([]*statement, error) {
	if statements, ok := s.cache.get(key); ok {
		return statements, nil
	}
	if s.trees.Clear(); len(key.sql) > maxCachedText {
		if err := s.trees.Grow(parser.Footprint(key.sql)); err != nil {
			return nil, sqlerr.From(err).WithHint("The statement is too long for it. Load data with COPY, or raise --memory.")
		}
	}
	parsed, err := parser.Parse(key.sql)
	if err != nil {
		return nil, err
	}
	statements := make([]*statement, len(parsed))
	for i := range parsed {
		statements[i] = &statement{parsed: parsed[i], declared: declared, inferParams: key.extended}
	}
	s.cache.put(key, statements)
	return statements, nil
}

// refresh binds a statement unless its binding still holds.
func (s *Session) refresh(st *statement) error {
	if st.binding == nil || st.binding.catalog == nil {
		s.provideTemporarySchema(st)
	}
	return s.refreshIn(st, s.catalog())
}

func (s *Session) holds(b *binding, c *catalog.Catalog) bool {
	return b != nil && b.catalog == c && b.searchPath == s.settings.SearchPath && s.sameRights(b)
}

func (s *Session) refreshIn(st *statement, c *catalog.Catalog) error {
	if s.holds(st.binding, c) {
		return nil
	}
	b, err := s.bind(st, c)
	if err != nil {
		return err
	}
	if st.promised && !sameColumns(b.columns, st.binding.columns) {
		return errResultChanged
	}
	st.binding = b
	return nil
}

// errResultChanged names the routine on which drivers prepare again and retry.
var errResultChanged = &sqlerr.Error{Code: sqlerr.FeatureNotSupported, Message: "cached plan must not change result type", Routine: "RevalidateCachedQuery"}

func sameColumns(a, b []bound.ResultColumn) bool {
	return slices.EqualFunc(a, b, func(a, b bound.ResultColumn) bool {
		return a.Name == b.Name && a.Type.OID == b.Type.OID && a.Modifier == b.Modifier
	})
}

func (s *Session) bind(st *statement, c *catalog.Catalog) (_ *binding, err error) {
	b := &binding{catalog: c, searchPath: s.settings.SearchPath, actor: s.settings.Actor, authority: s.newestCatalog()}
	if st.empty() {
		return b, nil
	}
	env := s.binderEnv(c)
	env.Implied, env.ParamsAreLiterals = st.implied, st.lifted
	env.InferParams, env.Params = st.inferParams, make([]*types.Type, len(st.declared))
	for i, oid := range st.declared {
		if oid == 0 || oid == types.Unknown.OID {
			continue
		}
		if env.Params[i] = c.TypeIn(s.database.OID, oid); env.Params[i] == nil {
			return nil, sqlerr.New(sqlerr.UndefinedObject, "type with OID %d does not exist", oid)
		}
	}
	if b.statement, err = binder.Bind(st.parsed, env); err != nil {
		return nil, err
	}
	switch t := b.statement.(type) {
	case *bound.Query:
		b.query, b.columns = t, t.Results
	case *bound.Explain:
		b.query, b.columns = t.Query, explainColumns
	case *bound.DeclareCursor:
		b.query = t.Query
	case *bound.CopyFrom:
		b.query = t.Query
	case *bound.CopyTo:
		b.query = t.Query
	case *bound.Show:
		b.columns = showColumns(t)
	case *bound.Begin, *bound.Commit, *bound.Rollback, *bound.Savepoint, *bound.Release, *bound.RollbackTo, *bound.Set, *bound.Fetch:
	default:
		// The others are rare, or depend on more than the catalog.
		b.catalog = nil
	}
	b.writes = b.query != nil && slices.ContainsFunc(b.query.Tables, func(use bound.TableUse) bool { return use.Access != bound.ReadAccess })
	return b, nil
}

var explainColumns = textColumns("QUERY PLAN")

// snapshot returns the view for a query to read, in which its binding holds.
// The tables that it writes are locked first, so that it sees what it waited for.
func (s *Session) snapshot(st *statement) (*txn.View, error) {
	c := s.catalog()
	for {
		if st.lifted && !s.holds(st.binding, c) {
			return nil, errLiteralsOutdated
		}
		if err := s.refreshIn(st, c); err != nil {
			return nil, err
		}
		if query := st.binding.query; query != nil && query.Denied != nil {
			return nil, query.Denied
		}
		if err := s.lockTables(st.binding); err != nil {
			return nil, err
		}
		view := s.view()
		if view.Catalog() == c {
			return view, nil
		}
		c = view.Catalog()
		view.Release()
	}
}

func (s *Session) lockTables(b *binding) error {
	if !b.writes {
		return nil
	}
	explain, explaining := b.statement.(*bound.Explain)
	for _, use := range b.query.Tables {
		if use.Access == bound.ReadAccess || explaining && !explain.Analyze {
			continue
		}
		mode, command := lock.RowExclusive, b.query.Command
		if use.Access == bound.LockAccess {
			mode, command = lock.RowShare, "SELECT FOR UPDATE"
		}
		if s.tx.ReadOnly && !catalog.Get[*catalog.Schema](b.catalog, use.Table.Parent).Temporary {
			return errReadOnly(command)
		}
		if err := s.tx.LockObject(s.context.Ctx, use.Table.OID, mode); err != nil {
			return err
		}
	}
	return nil
}

// planned returns the query's plan, made anew if its tables' sizes have moved.
func (b *binding) planned(env *executor.Env) (_ *planner.QueryPlan, err error) {
	if b.plan == nil || b.plan.Stale(env.View) {
		b.idle = false
		b.plan, err = planner.PlanFor(env.Context, b.query, env.View)
	}
	return b.plan, err
}

// takeProgram returns a program that the caller has to itself.
func (b *binding) takeProgram(env *executor.Env) (*executor.Program, error) {
	plan, err := b.planned(env)
	if err != nil {
		return nil, err
	}
	b.runs++
	if program := b.program.Get(); program != nil && b.idle {
		b.idle = false
		return program, nil
	}
	return executor.Compile(plan)
}
