package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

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
			panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "cannot lock relation %q", name.Relname))
		}
		b.checkLock(relation, mode)
	}
	statement := &bound.LockTables{Mode: mode, NoWait: n.Nowait}
	for _, use := range b.query.Tables {
		statement.Tables = append(statement.Tables, use.Table)
	}
	return statement
}

// setConstraints takes each name to mean all the constraints so named in the
// first schema that has any.
func (b *binder) setConstraints(n *pg.ConstraintsSetStmt) bound.Statement {
	set := &bound.SetConstraints{Deferred: n.Deferred}
	for _, node := range n.Constraints {
		name, path := node.GetRangeVar(), b.env.FullPath()
		if name.Schemaname != "" {
			path = []types.OID{b.schemaNamed(name.Schemaname, nowhere).OID}
		}
		var found map[types.OID]bool
		for i := 0; i < len(path) && len(found) == 0; i++ {
			found = b.env.Catalog.ConstraintsNamed(path[i], name.Relname)
		}
		if len(found) == 0 {
			panic(b.errorAt(nowhere, sqlerr.UndefinedObject, "constraint %q does not exist", name.Relname))
		}
		for oid, deferrable := range found {
			if n.Deferred && !deferrable {
				panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "constraint %q is not deferrable", name.Relname))
			}
			set.Constraints = append(set.Constraints, oid)
		}
	}
	return set
}
