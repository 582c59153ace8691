package binder

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/sqlerr"
)

// sessionStatement binds a statement about the connection's state. It returns
// nil for any other.
func (b *binder) sessionStatement(node *pg.Node) bound.Statement {
	switch n := node.Node.(type) {
	case *pg.Node_TransactionStmt:
		return b.transaction(n.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return b.set(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		if name := strings.ToLower(n.VariableShowStmt.Name); name != "all" {
			return &bound.Show{Name: name}
		}
		return &bound.Show{}
	case *pg.Node_PrepareStmt:
		return b.prepare(n.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		return b.execute(n.ExecuteStmt)
	case *pg.Node_DeallocateStmt:
		return &bound.Deallocate{Name: n.DeallocateStmt.Name}
	case *pg.Node_DeclareCursorStmt:
		return b.declareCursor(n.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		fetch := n.FetchStmt
		direction := bound.Direction(fetch.Direction - pg.FetchDirection_FETCH_FORWARD)
		return &bound.Fetch{Cursor: fetch.Portalname, Direction: direction, Count: fetch.HowMany, Move: fetch.Ismove}
	case *pg.Node_ClosePortalStmt:
		return &bound.CloseCursor{Name: n.ClosePortalStmt.Portalname}
	case *pg.Node_DiscardStmt:
		return &bound.Discard{Target: strings.TrimPrefix(n.DiscardStmt.Target.String(), "DISCARD_")}
	case *pg.Node_UnlistenStmt:
		return &bound.Unlisten{}
	case *pg.Node_ConstraintsSetStmt:
		return b.setConstraints(n.ConstraintsSetStmt)
	case *pg.Node_AlterRoleSetStmt:
		return b.roleDefault(n.AlterRoleSetStmt)
	case *pg.Node_AlterDatabaseSetStmt:
		return b.databaseDefault(n.AlterDatabaseSetStmt)
	case *pg.Node_LockStmt:
		return b.lockTables(n.LockStmt)
	}
	return nil
}

func (b *binder) prepare(n *pg.PrepareStmt) *bound.Prepare {
	b.params = parameters{open: true}
	for _, node := range n.Argtypes {
		t, _ := b.typeName(node.GetTypeName())
		b.params.types = append(b.params.types, t)
	}
	return &bound.Prepare{Name: n.Name, Query: b.topQuery(n.Query)}
}

func (b *binder) execute(n *pg.ExecuteStmt) *bound.Execute {
	params, ok := b.env.Prepared(n.Name)
	if !ok {
		panic(b.errorAt(nowhere, sqlerr.InvalidSQLStatementName, "prepared statement %q does not exist", n.Name))
	}
	if len(n.Params) != len(params) {
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, "wrong number of parameters for prepared statement %q", n.Name).
			detail("Expected %d parameters but got %d.", len(params), len(n.Params)))
	}
	b.enter()
	defer b.leave()
	args := make([]*target, len(params))
	for i, t := range params {
		e := b.exprIn(clause{name: "EXECUTE parameters"}, n.Params[i])
		if args[i] = (&target{name: "$" + strconv.Itoa(i+1), expr: b.convert(e, t, onAssignment)}); args[i].expr == nil {
			panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s",
				i+1, e.Type.Display, t.Display).hint("You will need to rewrite or cast the expression."))
		}
	}
	if b.denied != nil {
		panic(failure{b.denied})
	}
	return &bound.Execute{Name: n.Name, Args: b.finish("SELECT", b.project(oneRow(), args))}
}

// The bits of DECLARE's options that matter.
const (
	cursorBinary = 0x1
	cursorScroll = 0x2
	cursorHold   = 0x20
)

func (b *binder) declareCursor(n *pg.DeclareCursorStmt) *bound.DeclareCursor {
	if n.Options&cursorScroll != 0 {
		panic(b.unsupported(nowhere, "DECLARE SCROLL CURSOR"))
	}
	cursor := &bound.DeclareCursor{
		Name: n.Portalname, Query: b.topQuery(n.Query), Binary: n.Options&cursorBinary != 0, Hold: n.Options&cursorHold != 0,
	}
	for _, use := range cursor.Query.Tables {
		if use.Access == bound.WriteAccess {
			panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "DECLARE CURSOR must not contain data-modifying statements in WITH"))
		} else if use.Access == bound.LockAccess && cursor.Hold {
			panic(b.unsupported(nowhere, "DECLARE CURSOR WITH HOLD ... FOR UPDATE"))
		}
	}
	return cursor
}
