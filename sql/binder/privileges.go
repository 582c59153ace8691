package binder

import (
	"slices"

	"dowse/internal/lock"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/syscat"
)

// need is a privilege that a query needs on a relation: on each of the columns
// or, if it names none, on some column.
type need struct {
	rights    *catalog.Rights
	relation  catalog.Object
	privilege catalog.Privileges
	columns   []catalog.ColumnNumber
	// ifRead makes it no need at all while it has no columns, as for a write's own table.
	ifRead bool
}

// rights returns those with which relations are read here: inside a view, its owner's.
func (b *binder) rights() *catalog.Rights {
	if b.views.rights != nil {
		return b.views.rights
	}
	return b.invoker()
}

// invoker returns the rights of the role that runs the statement.
func (b *binder) invoker() *catalog.Rights {
	if b.env.Rights == nil || b.respelling != nil {
		return catalog.Unlimited
	}
	return b.env.Rights
}

// rightsInside returns those with which a view's query reads.
func (b *binder) rightsInside(view *catalog.View) *catalog.Rights {
	if view.Enables(catalog.SecurityInvoker) {
		return b.invoker()
	}
	return b.invoker().Of(view.Owner)
}

// need notes a privilege that the query needs. It returns nil for a superuser.
func (b *binder) need(relation catalog.Object, privilege catalog.Privileges, columns ...catalog.ColumnNumber) *need {
	rights := b.rights()
	if rights.Superuser {
		return nil
	}
	n := &need{rights: rights, relation: relation, privilege: privilege, columns: columns}
	b.needs = append(b.needs, n)
	return n
}

// add makes a need, which may be nil, cover a column.
func (n *need) add(column catalog.ColumnNumber) {
	if n != nil && column > 0 && !slices.Contains(n.columns, column) {
		n.columns = append(n.columns, column)
	}
}

// checkedRead makes reading a relation need SELECT, and applies a table's policies.
func (b *binder) checkedRead(r *relation) {
	if system, ok := r.object.(*syscat.Relation); ok {
		if system.Secret && !b.rights().Inherits(catalog.ReadAllData) {
			b.deny(catalog.Denied(system))
		}
		return
	}
	r.reads = b.need(r.object, catalog.Select)
	b.restrict(r, catalog.Select)
}

// targetReads returns the need to read columns of the table that the level writes.
func (b *binder) targetReads(table *catalog.Table) *need {
	l := b.level
	if l.targetReads == nil {
		if l.targetReads = b.need(table, catalog.Select); l.targetReads != nil {
			l.targetReads.ifRead = true
		}
	}
	return l.targetReads
}

// readsTarget reports whether the level's write reads its table, so that the
// policies for SELECT apply to it too.
func (b *binder) readsTarget() bool {
	return b.level.targetReads != nil && len(b.level.targetReads.columns) > 0
}

// needToCall notes that the statement calls a function.
func (b *binder) needToCall(f *function.Func) {
	if f == nil {
		return
	}
	if err := b.invoker().NeedToCall(f); err != nil {
		b.deny(sqlerr.From(err))
	}
}

// needToCallAll is needToCall for the functions of a stored expression.
func (b *binder) needToCallAll(stored *expr.Expr) {
	if !b.invoker().Superuser {
		stored.Walk(func(e *expr.Expr) { b.needToCall(e.Func) })
	}
}

// deny makes the query fail when it is run. As in Postgres, it can still be
// prepared, described or made a view of.
func (b *binder) deny(err *sqlerr.Error) {
	if b.denied == nil {
		b.denied = err
	}
}

// denial returns why the statement may not run, or nil.
func (b *binder) denial() *sqlerr.Error {
	for _, n := range b.needs {
		if (!n.ifRead || len(n.columns) > 0) && !n.rights.HasColumns(n.relation, n.privilege, n.columns...) {
			return catalog.Denied(n.relation)
		}
	}
	return b.denied
}

// checkUsage fails unless names may be looked up in a schema.
func (b *binder) checkUsage(schema *catalog.Schema) {
	if schema.OID != b.env.TempSchema {
		b.must(b.invoker().Need(schema, catalog.Usage))
	}
}

// checkLock fails unless a relation may be locked in a mode.
func (b *binder) checkLock(relation catalog.Object, mode lock.Mode) {
	enough := catalog.Maintain | catalog.Update | catalog.Delete | catalog.Truncate
	if mode <= lock.RowExclusive {
		enough |= catalog.Insert
	}
	if mode == lock.AccessShare {
		enough |= catalog.Select
	}
	b.must(b.rights().Need(relation, enough))
	// A view's tables are locked by the rights with which it reads them.
	for _, n := range b.needs {
		b.must(n.rights.Need(n.relation, enough))
	}
}
