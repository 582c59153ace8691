package binder

import (
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/parser"
	"dowse/sql/sqlerr"
	"dowse/sql/types/datetime"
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

func (b *binder) transaction(n *pg.TransactionStmt) bound.Statement {
	switch n.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return &bound.Begin{Command: "BEGIN", Modes: transactionModes(n.Options)}
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return &bound.Begin{Command: "START TRANSACTION", Modes: transactionModes(n.Options)}
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return &bound.Commit{Chain: n.Chain}
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return &bound.Rollback{Chain: n.Chain}
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return &bound.Savepoint{Name: n.SavepointName}
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return &bound.Release{Name: n.SavepointName}
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return &bound.RollbackTo{Name: n.SavepointName}
	}
	panic(b.unsupported(nowhere, "two-phase commit"))
}

func transactionModes(options []*pg.Node) (modes bound.TransactionModes) {
	for _, node := range options {
		option := node.GetDefElem()
		value := option.Arg.GetAConst()
		switch option.Defname {
		case "transaction_isolation":
			modes.Isolation = bound.Isolation(value.GetSval().Sval)
		case "transaction_read_only":
			modes.ReadOnly = new(value.GetIval().GetIval() != 0)
		case "transaction_deferrable":
			modes.Deferrable = new(value.GetIval().GetIval() != 0)
		}
	}
	return modes
}

func (b *binder) set(n *pg.VariableSetStmt) bound.Statement {
	set := &bound.Set{Command: "SET", Name: strings.ToLower(n.Name), Local: n.IsLocal}
	switch n.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		set.Value = b.settingValue(set.Name, n.Args)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		set.Default = true
	case pg.VariableSetKind_VAR_RESET, pg.VariableSetKind_VAR_RESET_ALL:
		set.Command, set.Default = "RESET", true
	case pg.VariableSetKind_VAR_SET_CURRENT:
		panic(b.unsupported(nowhere, "SET ... FROM CURRENT"))
	default:
		if n.Name == "TRANSACTION SNAPSHOT" {
			panic(b.unsupported(nowhere, "SET TRANSACTION SNAPSHOT"))
		}
		return &bound.SetTransaction{Modes: transactionModes(n.Args), Session: n.Name != "TRANSACTION"}
	}
	return set
}

// settingValue joins the arguments of SET into one text.
func (b *binder) settingValue(name string, args []*pg.Node) string {
	if len(args) > 1 && name != "search_path" && name != "datestyle" {
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "SET %s takes only one argument", name))
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		if cast := arg.GetTypeCast(); cast != nil { // SET TIME ZONE INTERVAL '...'
			return b.hoursOf(cast)
		}
		if parts[i], _ = constantText(arg.GetAConst()); name == "search_path" {
			parts[i] = parser.QuoteName(parts[i])
		}
	}
	return strings.Join(parts, ", ")
}

// hoursOf returns an interval literal as the number of hours that names a time zone.
func (b *binder) hoursOf(literal *pg.TypeCast) string {
	b.enter()
	defer b.leave()
	interval := datetime.DecodeInterval(fold(b.typeCast(literal)).Value.Str)
	if interval.Months != 0 || interval.Days != 0 {
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "a time zone's interval cannot specify months or days"))
	}
	return strconv.FormatFloat((time.Duration(interval.Micros) * time.Microsecond).Hours(), 'f', -1, 64)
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

func (b *binder) lockTables(n *pg.LockStmt) *bound.LockTables {
	// Postgres numbers the modes from 1.
	mode := lock.AccessShare + lock.Mode(n.Mode-1)
	for _, node := range n.Relations {
		name := node.GetRangeVar()
		relation := b.relationNamed(name)
		switch object := relation.(type) {
		case *catalog.Table:
			b.use(object, bound.ReadAccess)
		case *catalog.View:
			b.pinnedQuery(object, nil)
		default:
			panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "cannot statement relation %q", name.Relname))
		}
		b.checkLock(relation, mode)
	}
	statement := &bound.LockTables{Mode: mode, NoWait: n.Nowait}
	for _, use := range b.query.Tables {
		statement.Tables = append(statement.Tables, use.Table)
	}
	return statement
}

func (b *binder) explain(n *pg.ExplainStmt) bound.Statement {
	explain := &bound.Explain{Costs: true}
	var timing *bool
	for _, node := range n.Options {
		switch option := node.GetDefElem(); option.Defname {
		case "analyze":
			explain.Analyze = b.booleanOption(option)
		case "costs":
			explain.Costs = b.booleanOption(option)
		case "timing":
			timing = new(b.booleanOption(option))
		case "format":
			if format := b.textOption(option); format != "text" {
				panic(b.unsupported(option.Location, "EXPLAIN format %q", format))
			}
		case "buffers":
			explain.Buffers = b.booleanOption(option)
		case "verbose", "settings", "wal", "summary", "memory", "generic_plan":
			if b.booleanOption(option) {
				panic(b.unsupported(option.Location, "EXPLAIN option %s", strings.ToUpper(option.Defname)))
			}
		default:
			panic(b.errorAt(option.Location, sqlerr.SyntaxError, "unrecognized EXPLAIN option %q", option.Defname))
		}
	}
	if timing != nil && *timing && !explain.Analyze {
		panic(b.errorAt(nowhere, sqlerr.InvalidParameterValue, "EXPLAIN option TIMING requires ANALYZE"))
	}
	explain.Timing = explain.Analyze && (timing == nil || *timing)
	if prepared := n.Query.GetExecuteStmt(); prepared != nil {
		execute := b.execute(prepared)
		execute.Explain = explain
		return execute
	}
	explain.Query = b.topQuery(n.Query)
	return explain
}

// textOption returns the value of an option in parentheses, as it was written.
func (b *binder) textOption(option *pg.DefElem) string {
	switch v := option.Arg.GetNode().(type) {
	case *pg.Node_String_:
		return v.String_.Sval
	case *pg.Node_Integer:
		return strconv.Itoa(int(v.Integer.Ival))
	case *pg.Node_Float:
		return v.Float.Fval
	case *pg.Node_Boolean:
		return strconv.FormatBool(v.Boolean.Boolval)
	}
	panic(b.errorAt(nowhere, sqlerr.SyntaxError, "%s requires a parameter", option.Defname))
}

func (b *binder) booleanOption(option *pg.DefElem) bool {
	if option.Arg == nil {
		return true
	}
	i := slices.Index([]string{"true", "on", "1", "false", "off", "0"}, strings.ToLower(b.textOption(option)))
	if i < 0 {
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, "%s requires a Boolean value", option.Defname))
	}
	return i < 3
}
