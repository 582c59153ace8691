// Package binder resolves the names and types of a parsed statement against the
// catalog, and returns it as a tree of the bound package.
//
// It follows PostgreSQL's rules for scopes, overloads and conversions, and
// reports the same SQLSTATEs. What dowse cannot run is refused with 0A000, never
// ignored. The parse tree is only read, so one tree may be bound many times.
//
// Binding is a deep recursion in which any step may fail, so a failure unwinds
// by a panic that Bind recovers, as in Go's own parser.
//
// Start with Bind, then select.go for queries, expr.go for expressions and ddl.go
// for definitions.
package binder

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// Env is all that a statement's meaning depends on besides its text.
type Env struct {
	Catalog  *catalog.Catalog
	Database types.OID
	// Rights are the current user's. With none, nothing is checked.
	Rights      *catalog.Rights
	SessionUser types.OID
	// NoRowSecurity makes a query fail rather than be filtered by a policy.
	NoRowSecurity bool
	// SearchPath lists the schemas of search_path that exist, in order.
	SearchPath []types.OID
	// SearchesInformationSchema is set if search_path also names that.
	SearchesInformationSchema bool
	// TempSchema is the connection's temporary schema, or 0 if it has none yet.
	TempSchema types.OID
	// Params are the declared types of the parameters; a nil one is inferred.
	Params []*types.Type
	// InferParams allows parameters beyond Params, as the extended protocol does.
	InferParams bool
	// ParamsAreLiterals infers a parameter's type anew at each use, as for a quoted
	// literal, so that one that is read in two ways fails.
	ParamsAreLiterals bool
	// Types reads the literals that name objects, such as 'docs'::regclass.
	Types *types.Env
	// Implied is Query.Implied of a prepared statement that is bound again, so that
	// its searches keep their tables.
	Implied map[string]types.OID
	// Prepared returns the parameters' types of a prepared statement.
	Prepared func(name string) ([]*types.Type, bool)
}

// FullPath returns the schemas in which an unqualified name is looked for.
func (env *Env) FullPath() []types.OID {
	if env.TempSchema == 0 || slices.Contains(env.SearchPath, env.TempSchema) {
		return env.SearchPath
	}
	return append([]types.OID{env.TempSchema}, env.SearchPath...)
}

// binder is the state of binding one statement.
type binder struct {
	env  Env
	stmt parser.Statement
	// query collects the statement's columns and tables.
	query   *bound.Query
	columns []columnInfo // by expr.ColumnID
	params  parameters
	level   *level
	// reads logs the references to columns of the levels being bound.
	reads []*expr.Expr
	// correlations holds what each subquery reads of the levels around it.
	correlations map[expr.Query][]*expr.Expr
	located      []location
	lastTable    bound.TableID
	// volatileCalls counts the calls of volatile functions bound so far.
	volatileCalls int
	// callsModel is set once a call of embed or try_embed has been bound.
	callsModel bool
	views      viewState
	viewsRead  int
	// reparsed means that the tree in hand is of a stored expression.
	reparsed   bool
	respelling *respelling
	// storing is set while binding an expression that the catalog will store.
	storing bool

	// needs are the privileges on relations that the statement needs, and denied the
	// first other one that it lacks.
	needs  []*need
	denied *sqlerr.Error
	// openPolicies are those being bound, outermost first.
	openPolicies []policyUse
}

// Bind binds a statement.
func Bind(stmt parser.Statement, env Env) (result bound.Statement, _ error) {
	if err := try(func() { result = newBinder(stmt, env).statement(stmt.Tree) }); err != nil {
		return nil, err
	}
	return result, nil
}

func newBinder(stmt parser.Statement, env Env) *binder {
	if env.Types == nil {
		env.Types = &types.Env{Location: time.UTC, Now: time.Now()}
	}
	return &binder{
		env:     env,
		stmt:    stmt,
		query:   &bound.Query{ColumnNames: make([]string, 1, 16)},
		columns: make([]columnInfo, 1, 16),
		params:  parameters{types: slices.Clone(env.Params), open: env.InferParams},
	}
}

func (b *binder) statement(node *pg.Node) bound.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		if parser.Leftmost(n.SelectStmt).IntoClause != nil {
			return b.definition(node)
		}
		return b.topQuery(node)
	case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt:
		return b.topQuery(node)
	case *pg.Node_ExplainStmt:
		return b.explain(n.ExplainStmt)
	case *pg.Node_CopyStmt:
		return b.copy(n.CopyStmt)
	}
	if statement := b.sessionStatement(node); statement != nil {
		return statement
	}
	return b.definition(node)
}

// topQuery binds the statement's one outermost SELECT, INSERT, UPDATE or DELETE.
func (b *binder) topQuery(node *pg.Node) *bound.Query {
	command, rows := b.anyQuery(node)
	return b.finish(command, rows)
}

// anyQuery binds a query that may be a write, and names its command.
func (b *binder) anyQuery(node *pg.Node) (command string, rows *rowSet) {
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		return "SELECT", b.subquery(n.SelectStmt, nil)
	case *pg.Node_InsertStmt:
		return "INSERT", b.insert(n.InsertStmt)
	case *pg.Node_UpdateStmt:
		return "UPDATE", b.update(n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		return "DELETE", b.delete(n.DeleteStmt)
	}
	panic(b.unsupported(nowhere, "%s", describe(node)))
}

// finish completes the statement's query, whose result is rows.
func (b *binder) finish(command string, rows *rowSet) *bound.Query {
	q := b.query
	q.Command, q.Root, q.Params, q.Denied = command, rows.node, b.settleParams(), b.denial()
	if b.callsModel {
		b.settleEmbeds(q.Root)
	}
	if rows.silent {
		return q
	}
	q.Results = make([]bound.ResultColumn, len(rows.names))
	for i, output := range rows.node.Columns() {
		info := &b.columns[output.ID]
		q.Results[i] = bound.ResultColumn{
			Name: rows.names[i], Type: output.Type, Modifier: info.modifier, Table: info.table, Number: info.number,
		}
	}
	return q
}

// use notes that the statement needs a table.
func (b *binder) use(table *catalog.Table, access bound.Access) {
	for i := range b.query.Tables {
		if use := &b.query.Tables[i]; use.Table.OID == table.OID {
			use.Access = max(use.Access, access)
			return
		}
	}
	b.query.Tables = append(b.query.Tables, bound.TableUse{Table: table, Access: access})
}
