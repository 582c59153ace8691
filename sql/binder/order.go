package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// sortKey orders by a target, whose expression grouping may yet rewrite.
type sortKey struct {
	target *target
	bound.SortKey
}

// findTarget resolves an item of ORDER BY, GROUP BY or DISTINCT ON: the name or
// number of an entry of the select list, or else an expression.
func (b *binder) findTarget(s *selection, c clause, node *pg.Node) *target {
	t := b.listedTarget(s, c, node)
	if t == nil {
		e := b.exprIn(c, node)
		i := slices.IndexFunc(s.targets, func(t *target) bool { return expr.Equal(t.expr, e) })
		if i < 0 && e.HasQuery() {
			i = writtenAlike(s.targets, node)
		}
		if i < 0 {
			i, s.targets = len(s.targets), append(s.targets, &target{name: columnName(node), expr: e, written: node})
			b.checkTargetCount(s.targets)
		}
		t = s.targets[i]
	}
	t.expr = b.known(t.expr)
	return t
}

// writtenAlike returns the place of the target with a subquery that is written
// as node is, or -1. Bound subqueries are never equal: their columns' IDs differ.
func writtenAlike(targets []*target, node *pg.Node) int {
	text := func(node *pg.Node) string {
		sql, _ := formatSelect(node)
		return sql
	}
	wanted := text(node)
	return slices.IndexFunc(targets, func(t *target) bool {
		return wanted != "" && t.written != nil && t.expr.HasQuery() && text(t.written) == wanted
	})
}

func (b *binder) listedTarget(s *selection, c clause, node *pg.Node) *target {
	if constant := node.GetAConst(); constant != nil {
		number := constant.GetIval()
		if number == nil {
			panic(b.errorAt(constant.Location, sqlerr.SyntaxError, "non-integer constant in %s", c.name))
		}
		if number.Ival < 1 || int(number.Ival) > s.shown {
			panic(b.errorAt(constant.Location, sqlerr.InvalidColumnReference, "%s position %d is not in select list", c.name, number.Ival))
		}
		return s.targets[number.Ival-1]
	}
	ref := node.GetColumnRef()
	if ref == nil || len(ref.Fields) != 1 || isStar(ref.Fields) {
		return nil
	}
	name := ref.Fields[0].GetString_().Sval
	// GROUP BY prefers an input column to a result of the same name.
	if c == groupClause && b.columnAmong(b.level.visible, name, ref.Location) != nil {
		return nil
	}
	var found *target
	for _, t := range s.targets[:s.shown] {
		if t.name == name && found == nil {
			found = t
		} else if t.name == name && !expr.Equal(found.expr, t.expr) {
			panic(b.errorAt(ref.Location, sqlerr.AmbiguousColumn, "%s %q is ambiguous", c.name, name))
		}
	}
	return found
}

func (b *binder) orderBy(s *selection, list []*pg.Node) {
	for _, node := range list {
		by := node.GetSortBy()
		t := b.findTarget(s, clause{"ORDER BY", allowAll}, by.Node)
		key := sortKey{t, b.sortKey(t.expr, by)}
		if !slices.ContainsFunc(s.order, func(k sortKey) bool { return k.target == t }) {
			t.isKey, s.order = true, append(s.order, key)
		}
	}
}

// sortKeys binds the ORDER BY of an aggregate or a window, which has only expressions.
func (b *binder) sortKeys(list []*pg.Node) []bound.SortKey {
	var keys []bound.SortKey
	for _, node := range list {
		by := node.GetSortBy()
		keys = append(keys, b.sortKey(b.known(b.expr(by.Node)), by))
	}
	return keys
}

func (b *binder) sortKey(e *expr.Expr, by *pg.SortBy) bound.SortKey {
	if !ordered(e.Type) {
		panic(b.errorAt(b.locate(e), sqlerr.UndefinedFunction, "could not identify an ordering operator for type %s", e.Type.Display).
			hint("Use an explicit ordering operator or modify the query."))
	}
	key := bound.SortKey{Expr: e, Descending: by.SortbyDir == pg.SortByDir_SORTBY_DESC}
	if by.SortbyDir == pg.SortByDir_SORTBY_USING {
		name := b.operatorName(by.UseOp, by.Location)
		comparison := b.operator(name, e, e, by.Location).Func.Comparison
		if comparison != function.Less && comparison != function.Greater {
			panic(b.errorAt(by.Location, sqlerr.WrongObjectType, "operator %s is not a valid ordering operator", name))
		}
		key.Descending = comparison == function.Greater
	}
	key.NullsFirst = nullsFirst(by.SortbyNulls, key.Descending)
	return key
}

func ordered(t *types.Type) bool { return t.Compare != nil }

func (b *binder) needEquality(e *expr.Expr) {
	if !ordered(e.Type) {
		panic(b.errorAt(b.locate(e), sqlerr.UndefinedFunction, "could not identify an equality operator for type %s", e.Type.Display))
	}
}

func (b *binder) distinct(s *selection, list []*pg.Node) {
	if len(list) == 0 {
		return
	}
	// A plain DISTINCT is a list of one empty node.
	if s.distinct = list[0].Node == nil; s.distinct {
		for _, key := range s.order {
			if !slices.Contains(s.targets[:s.shown], key.target) {
				panic(b.errorAt(b.locate(key.Expr), sqlerr.InvalidColumnReference,
					"for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
			}
		}
		s.distinctOn = s.targets[:s.shown]
	} else {
		for _, node := range list {
			if t := b.findTarget(s, clause{"DISTINCT ON", allowAll}, node); !slices.Contains(s.distinctOn, t) {
				t.isKey, s.distinctOn = true, append(s.distinctOn, t)
			}
		}
		b.orderByDistinctOn(s)
	}
	for _, t := range s.distinctOn {
		t.expr = b.known(t.expr)
		b.needEquality(t.expr)
	}
}

// orderByDistinctOn checks that ORDER BY starts with the keys of DISTINCT ON,
// and sorts by those that it leaves out, as Postgres does.
func (b *binder) orderByDistinctOn(s *selection) {
	leading := slices.IndexFunc(s.order, func(k sortKey) bool { return !slices.Contains(s.distinctOn, k.target) })
	for _, t := range s.distinctOn {
		i := slices.IndexFunc(s.order, func(k sortKey) bool { return k.target == t })
		if leading >= 0 && (i < 0 || i > leading) {
			panic(b.errorAt(b.locate(t.expr), sqlerr.InvalidColumnReference,
				"SELECT DISTINCT ON expressions must match initial ORDER BY expressions"))
		}
		if i < 0 {
			s.order = append(s.order, sortKey{target: t})
		}
	}
}

func (b *binder) limit(s *selection, n *pg.SelectStmt) {
	if n.LimitCount == nil && n.LimitOffset == nil {
		return
	}
	s.limit = &bound.Limit{Offset: b.rowCount("OFFSET", n.LimitOffset), Count: b.rowCount("LIMIT", n.LimitCount)}
	s.withTies = n.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES
	if s.withTies && n.LimitCount.GetAConst().GetIsnull() {
		panic(b.errorAt(nowhere, sqlerr.InvalidRowCountInLimitClause, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
}

// rowCount binds a bigint that is the same for all rows of the current level.
func (b *binder) rowCount(construct string, node *pg.Node) *expr.Expr {
	if node == nil {
		return nil
	}
	return b.argumentOf(construct, b.fixedValue(construct, node), types.Int8)
}

func (b *binder) fixedValue(construct string, node *pg.Node) *expr.Expr {
	firstRead := len(b.reads)
	e := b.exprIn(plainClause(construct), node)
	for _, read := range b.reads[firstRead:] {
		if b.columns[read.ID].level == b.level {
			panic(b.errorAt(b.locate(read), sqlerr.InvalidColumnReference, "argument of %s must not contain variables", construct))
		}
	}
	return e
}

// sortAndLimit applies DISTINCT, ORDER BY, row locks and LIMIT.
func (b *binder) sortAndLimit(s *selection, node bound.Node) bound.Node {
	if s.distinct {
		node = b.computeOnce(node, nil, s.distinctOn)
		node = &bound.Distinct{Input: node, On: targetExprs(s.distinctOn)}
	} else if shared := slices.DeleteFunc(slices.Clone(s.targets), isRepeatable); len(shared) > 0 {
		node = b.computeOnce(node, passOn(node), shared)
	}
	if len(s.order) > 0 {
		keys := make([]bound.SortKey, len(s.order))
		for i, key := range s.order {
			keys[i] = key.SortKey
			keys[i].Expr = key.target.expr
			if s.withTies {
				s.limit.Ties = append(s.limit.Ties, key.target.expr)
			}
		}
		node = &bound.Sort{Input: node, Keys: keys}
	}
	if !s.distinct && s.distinctOn != nil {
		node = &bound.Distinct{Input: node, On: targetExprs(s.distinctOn)}
	}
	node = b.lockRows(s, node)
	if s.limit != nil {
		s.limit.Input, node = node, s.limit
	}
	return node
}

// isRepeatable reports whether each step that needs a target may compute it anew.
func isRepeatable(t *target) bool {
	return !t.isKey || t.expr.Volatility() != function.Volatile && !t.expr.HasQuery()
}

// computeOnce returns the kept columns and the targets, which become references.
func (b *binder) computeOnce(input bound.Node, kept []bound.Computed, targets []*target) bound.Node {
	project := b.project(input, targets).project
	for i, t := range targets {
		t.expr = project.Exprs[i].Output().Ref()
	}
	project.Exprs = append(kept, project.Exprs...)
	return project
}
