package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

var lockStrengths = map[pg.LockClauseStrength]struct {
	name     string
	strength bound.LockStrength
}{
	pg.LockClauseStrength_LCS_FORKEYSHARE:    {"FOR KEY SHARE", bound.ForKeyShare},
	pg.LockClauseStrength_LCS_FORSHARE:       {"FOR SHARE", bound.ForShare},
	pg.LockClauseStrength_LCS_FORNOKEYUPDATE: {"FOR NO KEY UPDATE", bound.ForNoKeyUpdate},
	pg.LockClauseStrength_LCS_FORUPDATE:      {"FOR UPDATE", bound.ForUpdate},
}

// lockingOf returns the level's locking clauses that apply to a relation, as
// clauses that apply to all of that relation's own FROM.
func (l *level) lockingOf(name string) []*pg.LockingClause {
	var clauses []*pg.LockingClause
	for _, c := range l.locking {
		named := func(n *pg.Node) bool { return n.GetRangeVar().Relname == name }
		if len(c.LockedRels) == 0 || slices.ContainsFunc(c.LockedRels, named) {
			clauses = append(clauses, &pg.LockingClause{Strength: c.Strength, WaitPolicy: c.WaitPolicy})
		}
	}
	return clauses
}

// refuseLocking fails if the current level locks rows, which a feature rules out.
func (b *binder) refuseLocking(feature string) {
	if locking := b.level.locking; len(locking) > 0 {
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "%s is not allowed with %s", lockStrengths[locking[0].Strength].name, feature))
	}
}

// lockRows applies FOR UPDATE and its kin to the tables of a SELECT. Its
// subqueries and views have locked their own.
func (b *binder) lockRows(s *selection, input bound.Node) bound.Node {
	l := b.level
	if len(l.locking) == 0 {
		return input
	}
	b.checkLocking(s)
	lock := &bound.Lock{Input: input, Recheck: recheck(s.from, s.where), Partners: s.from.partners()}
	for _, r := range l.seen {
		clauses := l.lockingOf(r.name)
		if len(clauses) > 0 && catalog.ColumnsOf(r.object) != nil {
			b.need(r.object, catalog.Update)
		}
		if r.table() == nil || len(clauses) == 0 {
			continue
		}
		if r.nullable {
			panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join",
				lockStrengths[clauses[0].Strength].name))
		}
		target := lockTarget(r, bound.ForKeyShare)
		for _, c := range clauses {
			target.Strength = max(target.Strength, lockStrengths[c.Strength].strength)
			if c.WaitPolicy == pg.LockWaitPolicy_LockWaitError {
				target.Policy = bound.NoWait
			} else if c.WaitPolicy == pg.LockWaitPolicy_LockWaitSkip && target.Policy == bound.Wait {
				target.Policy = bound.SkipLocked
			}
		}
		b.use(target.Table, bound.LockAccess)
		b.restrict(r, catalog.Update)
		lock.Recheck = withPolicies(r, lock.Recheck)
		lock.Targets = append(lock.Targets, target)
	}
	if len(lock.Targets) == 0 {
		return input
	}
	b.checkRecheckedLocks(lock)
	return lock
}

// maxRecheckedLocks bounds the locking subqueries in a locking query's conditions.
// Those are in the tree twice, so each level of nesting doubles it.
const maxRecheckedLocks = 256

func (b *binder) checkRecheckedLocks(lock *bound.Lock) {
	locks := 0
	_, conditions := bound.Parts(lock)
	for _, condition := range conditions {
		bound.WalkExpr(condition, func(n bound.Node) {
			if _, ok := n.(*bound.Lock); ok {
				locks++
			}
		}, nil)
	}
	if locks > maxRecheckedLocks {
		panic(b.errorAt(nowhere, sqlerr.StatementTooComplex, "subqueries that lock rows are nested too deeply"))
	}
}

func (b *binder) checkLocking(s *selection) {
	l := b.level
	switch {
	case s.distinctOn != nil:
		b.refuseLocking("DISTINCT clause")
	case s.isGrouped:
		b.refuseLocking("GROUP BY clause")
	case s.having != nil:
		b.refuseLocking("HAVING clause")
	case len(l.aggregates) > 0:
		b.refuseLocking("aggregate functions")
	case len(l.windows) > 0:
		b.refuseLocking("window functions")
	case len(l.sets) > 0:
		b.refuseLocking("set-returning functions in the target list")
	}
	for _, c := range l.locking {
		for _, node := range c.LockedRels {
			b.checkLocked(node.GetRangeVar(), lockStrengths[c.Strength].name)
		}
	}
}

func (b *binder) checkLocked(name *pg.RangeVar, lock string) {
	if name.Schemaname != "" {
		panic(b.errorAt(name.Location, sqlerr.SyntaxError, "%s must specify unqualified relation names", lock))
	}
	i := slices.IndexFunc(b.level.seen, func(r *relation) bool { return r.name == name.Relname })
	if i < 0 {
		panic(b.errorAt(name.Location, sqlerr.UndefinedTable, "relation %q in %s clause not found in FROM clause", name.Relname, lock))
	}
	switch b.level.seen[i].node.(type) {
	case nil, *bound.CommonScan, *bound.Expand:
		panic(b.errorAt(name.Location, sqlerr.FeatureNotSupported, "%s cannot be applied to a join, a function or a WITH query", lock))
	}
}

func lockTarget(r *relation, strength bound.LockStrength) bound.LockTarget {
	return bound.LockTarget{Table: r.table(), Row: r.source.rowID(), Reads: r.source.scan.Reads, Strength: strength}
}

// recheck returns what a row must still satisfy if it changed before it was locked.
func recheck(from *fromItem, where *expr.Expr) *expr.Expr {
	return expr.Conjoin(append(from.innerConditions(), where.Conjuncts()...))
}

// partners returns the outer joins whose left side may hold a locked table.
func (f *fromItem) partners() []bound.Partner {
	switch {
	case f == nil || f.relation != nil || f.kind == bound.FullJoin:
		return nil
	case f.kind != bound.LeftJoin:
		return append(f.left.partners(), f.right.partners()...)
	case f.on == nil || expr.Equal(f.on, boolean(true)): // as for a search, which has no node of its own
		return f.left.partners()
	}
	return append(f.left.partners(), bound.Partner{On: f.on, Columns: f.right.build().Columns()})
}
