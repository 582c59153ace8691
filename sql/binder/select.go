package binder

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

// maxTargets is the most columns that a select list may have, as in Postgres.
const maxTargets = 1664

// rowSet is a bound query.
type rowSet struct {
	node  bound.Node
	names []string
	// project computes node's columns, if they may still be converted in place.
	project *bound.Project
	// source is set if the query only filters and projects a table.
	source *tableSource
	// silent marks a write with no RETURNING.
	silent bool
}

// target is an entry of a select list, or an expression that only orders or
// groups the rows.
type target struct {
	name string
	expr *expr.Expr
	// written is the expression's syntax, unless a star gave it.
	written *pg.Node
	// isKey means that ORDER BY or DISTINCT ON uses it.
	isKey bool
}

// selection is a SELECT whose expressions are bound, but not yet its steps.
type selection struct {
	from    *fromItem
	where   *expr.Expr
	targets []*target
	shown   int // how many of the targets are the select list's
	grouping
	having     *expr.Expr
	order      []sortKey
	distinct   bool
	distinctOn []*target
	limit      *bound.Limit
	withTies   bool
}

// subquery binds a query whose columns need no particular types. Locking is
// what an enclosing FOR UPDATE asks of it.
func (b *binder) subquery(n *pg.SelectStmt, locking []*pg.LockingClause) *rowSet {
	rows := b.openQuery(n, locking)
	b.convertColumns(rows, func(_ int, e *expr.Expr) *expr.Expr { return b.known(e) })
	return rows
}

// openQuery binds a query, leaving the literals in its select list without a type.
func (b *binder) openQuery(n *pg.SelectStmt, locking []*pg.LockingClause) *rowSet {
	if n.IntoClause != nil {
		panic(b.errorAt(n.IntoClause.Rel.Location, sqlerr.SyntaxError, "SELECT ... INTO is not allowed here"))
	}
	l := b.enter()
	defer b.leave()
	l.locking = slices.Clip(locking)
	for _, node := range n.LockingClause {
		l.locking = append(l.locking, node.GetLockingClause())
	}
	b.withClause(n.WithClause)
	switch {
	case n.Op != pg.SetOperation_SETOP_NONE:
		b.refuseLocking("UNION/INTERSECT/EXCEPT")
		return b.underWith(b.arrange(n, b.setOperation(n, b.openQuery(n.Larg, nil), b.openQuery(n.Rarg, nil))))
	case n.ValuesLists != nil:
		if n.LockingClause != nil {
			b.refuseLocking("VALUES")
		}
		l.locking = nil
		return b.underWith(b.arrange(n, b.values(n.ValuesLists)))
	}
	return b.underWith(b.simpleSelect(n))
}

func (b *binder) simpleSelect(n *pg.SelectStmt) *rowSet {
	s := &selection{from: b.from(n.FromClause, nil)}
	b.nameWindows(n.WindowClause)
	s.targets = b.targetList(clause{"SELECT", allowAll}, n.TargetList)
	s.shown = len(s.targets)
	s.where = b.conditionIn(plainClause("WHERE"), "WHERE", n.WhereClause)
	s.having = b.conditionIn(clause{"HAVING", allowSubqueries | allowAggregates}, "HAVING", n.HavingClause)
	b.orderBy(s, n.SortClause)
	b.groupBy(s, n)
	b.distinct(s, n.DistinctClause)
	b.limit(s, n)
	b.checkUnusedWindows()
	return b.assemble(s)
}

// arrange applies ORDER BY and LIMIT to the rows of a set operation or VALUES.
func (b *binder) arrange(n *pg.SelectStmt, rows *rowSet) *rowSet {
	if n.SortClause == nil && n.LimitCount == nil && n.LimitOffset == nil {
		return rows
	}
	r := b.newRelation("", nil)
	b.adopt(r, rows)
	b.level.visible = []*relation{r}
	s := &selection{from: &fromItem{relation: r}, targets: b.allColumns(r, nowhere), shown: len(r.columns)}
	b.orderBy(s, n.SortClause)
	if len(s.targets) > s.shown && n.ValuesLists == nil {
		panic(b.errorAt(b.locate(s.targets[s.shown].expr), sqlerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			detail("Only result column names can be used, not expressions or functions."))
	}
	b.limit(s, n)
	return b.assemble(s)
}

func (b *binder) targetList(c clause, list []*pg.Node) []*target {
	defer b.inClause(c)()
	targets := make([]*target, 0, len(list))
	for _, node := range list {
		item := node.GetResTarget()
		if expanded, ok := b.expansion(item.Val); ok {
			targets = append(targets, expanded...)
			continue
		}
		t := &target{name: item.Name, expr: b.expr(item.Val), written: item.Val}
		if t.name == "" {
			t.name = columnName(item.Val)
		}
		if t.name == anonymous && t.expr.Kind == expr.ScalarQuery { // (SELECT * ...)
			t.name = b.columns[t.expr.Query.Columns()[0].ID].name
		}
		targets = append(targets, t)
	}
	b.checkTargetCount(targets)
	return targets
}

func (b *binder) checkTargetCount(targets []*target) {
	if len(targets) > maxTargets {
		panic(b.errorAt(nowhere, sqlerr.TooManyColumns, "target lists can have at most %d entries", maxTargets))
	}
}

// expansion returns the columns of an item that ends in a star.
func (b *binder) expansion(node *pg.Node) ([]*target, bool) {
	if ref := node.GetColumnRef(); ref != nil && isStar(ref.Fields) {
		return b.expandStar(ref), true
	}
	if n := node.GetAIndirection(); n != nil && isStar(n.Indirection) {
		return b.allFields(b.indirection(n.Arg, n.Indirection[:len(n.Indirection)-1])), true
	}
	return nil, false
}

// assemble builds the steps of a SELECT. The select list comes last, so that it
// is computed only for the rows that are returned, and from locked rows.
func (b *binder) assemble(s *selection) *rowSet {
	l := b.level
	input := b.filtered(s.from, s.where)
	node := input
	if s.isGrouped || s.having != nil || len(l.aggregates) > 0 || len(l.groupings) > 0 {
		node = b.aggregate(s, node)
	}
	node = b.applyWindows(node)
	node = b.expandSets(node, l.sets)
	node = b.sortAndLimit(s, node)

	rows := b.project(node, s.targets[:s.shown])
	if s.from != nil && s.from.relation != nil && s.from.relation.source != nil && node == input {
		source := s.from.relation.source
		rows.source = &tableSource{scan: source.scan, through: append(slices.Clip(source.through), rows.project)}
	}
	return rows
}

// project computes a select list.
func (b *binder) project(input bound.Node, targets []*target) *rowSet {
	project := &bound.Project{Input: input, Exprs: make([]bound.Computed, len(targets))}
	names := make([]string, len(targets))
	for i, t := range targets {
		e := t.expr
		names[i] = t.name
		if e.Kind == expr.Column && b.columns[e.ID].level == b.level &&
			!slices.ContainsFunc(project.Exprs[:i], func(c bound.Computed) bool { return c.ID == e.ID }) {
			project.Exprs[i] = bound.Computed{ID: e.ID, Expr: e}
		} else {
			project.Exprs[i] = b.compute(t.name, e)
		}
	}
	return &rowSet{node: project, names: names, project: project}
}

// columnExprs returns the expressions that give a query's columns.
func (rows *rowSet) columnExprs() []*expr.Expr {
	exprs := make([]*expr.Expr, len(rows.names))
	if rows.project != nil {
		for i := range exprs {
			exprs[i] = rows.project.Exprs[i].Expr
		}
		return exprs
	}
	for i, output := range rows.node.Columns() {
		exprs[i] = output.Ref()
	}
	return exprs
}

// convertColumns replaces each of a query's columns by what convert makes of it.
func (b *binder) convertColumns(rows *rowSet, convert func(i int, e *expr.Expr) *expr.Expr) {
	for i, e := range rows.columnExprs() {
		converted := convert(i, e)
		if converted == e {
			continue
		}
		if rows.project == nil {
			rows.project = &bound.Project{Input: rows.node, Exprs: passOn(rows.node)}
			rows.node = rows.project
		}
		rows.project.Exprs[i] = b.compute(rows.names[i], converted)
	}
}

// valueRows binds the rows of VALUES, each item by bind.
func (b *binder) valueRows(lists []*pg.Node, bind func(*pg.Node) *expr.Expr) [][]*expr.Expr {
	rows := make([][]*expr.Expr, len(lists))
	for i, list := range lists {
		if rows[i] = b.itemList(list.GetList().Items, bind); len(rows[i]) != len(rows[0]) {
			panic(b.errorAt(nowhere, sqlerr.SyntaxError, "VALUES lists must all be the same length"))
		}
	}
	return rows
}

func (b *binder) values(lists []*pg.Node) *rowSet {
	defer b.inClause(plainClause("VALUES"))()
	values := &bound.Values{Rows: b.valueRows(lists, b.expr)}
	names := make([]string, len(values.Rows[0]))
	cells := make([]*expr.Expr, len(values.Rows))
	for c := range names {
		for r, row := range values.Rows {
			cells[r] = row[c]
		}
		unified := b.unify("VALUES", cells)
		for r, row := range values.Rows {
			row[c] = unified[r]
		}
		names[c] = "column" + strconv.Itoa(c+1)
		output := b.newColumn(names[c], unified[0].Type)
		b.columns[output.ID].modifier = b.commonModifier(unified)
		values.Outputs = append(values.Outputs, output)
	}
	return &rowSet{node: values, names: names}
}

func targetExprs(targets []*target) []*expr.Expr {
	var exprs []*expr.Expr
	for _, t := range targets {
		exprs = append(exprs, t.expr)
	}
	return exprs
}
