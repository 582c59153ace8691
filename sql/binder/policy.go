package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

var policyClause = plainClause("policy expressions")

// isRestricted reports whether a table's policies apply to the query here.
func (b *binder) isRestricted(table *catalog.Table) bool {
	if table == nil || b.views.recording != nil || !b.rights().Restricted(table) {
		return false
	}
	if b.env.NoRowSecurity {
		b.deny(sqlerr.New(sqlerr.InsufficientPrivilege, `query would be affected by row-level security policy for table "%s"`, table.Name))
	}
	return true
}

// guard puts a barrier over a table's scan if policies apply. restrict fills it.
func (b *binder) guard(r *relation) {
	if table := r.table(); b.isRestricted(table) {
		r.barrier = &bound.Barrier{Input: r.node, Table: table, Row: r.source.row().ID}
		r.node = r.barrier
	}
}

// restrict leaves a relation only the rows that a command may reach.
func (b *binder) restrict(r *relation, command catalog.Privileges) {
	if r.barrier == nil {
		return
	}
	scan := r.source.scan
	for _, rule := range b.rules(scan.Table, scan.Reads, command, usingOf) {
		r.policies = append(r.policies, rule.condition)
	}
	r.barrier.Input = filter(scan, r.policies)
}

func usingOf(p *catalog.Policy) *catalog.Condition { return p.Using }
func checkOf(p *catalog.Policy) *catalog.Condition { return cmp.Or(p.Check, p.Using) }

// rule is a condition that rows must meet: a restrictive policy's, or with no name
// that of all the permissive ones.
type rule struct {
	name      string
	condition *expr.Expr
}

// policyUse stands for a table's policies for one command.
type policyUse struct {
	table   types.OID
	command catalog.Privileges
}

// rules binds the conditions that a table's policies set on a row for a command.
func (b *binder) rules(table *catalog.Table, row []bound.ScanColumn, command catalog.Privileges, part func(*catalog.Policy) *catalog.Condition) []rule {
	if slices.Contains(b.openPolicies, policyUse{table.OID, command}) {
		panic(b.errorAt(nowhere, sqlerr.InvalidObjectDefinition, `infinite recursion detected in policy for relation "%s"`, table.Name))
	}
	b.openPolicies = append(b.openPolicies, policyUse{table.OID, command})
	defer func() { b.openPolicies = b.openPolicies[:len(b.openPolicies)-1] }()
	applies := func(role types.OID) bool { return role == catalog.Public || b.rights().Inherits(role) }
	var permissive []*expr.Expr
	var restrictive []rule
	for i := range table.Policies {
		p := &table.Policies[i]
		if p.Commands&command == 0 || part(p) == nil || !slices.ContainsFunc(p.Roles, applies) {
			continue
		}
		if condition := b.policyCondition(table, row, part(p), part(p).AsView(), nil).Rewrite(unwrapped); p.Restrictive {
			restrictive = append(restrictive, rule{p.Name, condition})
		} else {
			permissive = append(permissive, condition)
		}
	}
	if len(permissive) == 0 {
		return []rule{{condition: boolean(false)}}
	}
	return slices.Insert(restrictive, 0, rule{condition: or(permissive...)})
}

// unwrapped returns x for (SELECT x), which policies are often written with so that
// Postgres computes x once. Here that happens anyway, and x alone can use value indexes.
func unwrapped(e *expr.Expr) *expr.Expr {
	project, ok := e.Query.(*bound.Project)
	if !ok || e.Kind != expr.ScalarQuery {
		return e
	}
	value := project.Exprs[0].Expr
	if from, ok := project.Input.(*bound.Values); !ok || len(from.Rows) != 1 || len(from.Outputs) > 0 || value.HasQuery() || value.Volatility() == function.Volatile {
		return e
	}
	return value
}

// policyCondition binds a stored condition over a row of its table, with its names
// pinned by view. It shows the parse tree to inspect, unless that is nil.
func (b *binder) policyCondition(table *catalog.Table, row []bound.ScanColumn, c *catalog.Condition, view *catalog.View, inspect func(*pg.Node, *relation)) *expr.Expr {
	tree := b.storedQuery(c.SQL)
	views, located := b.views, len(b.located)
	b.views = viewState{pinned: view, open: views.open, rights: views.rights}
	defer func() { b.views, b.located = views, b.located[:located] }()
	defer b.moveTo(nil)()
	b.enter()
	defer b.leave()

	// The condition gets columns of its own, which need no privilege, and then reads the row's.
	r, own := b.onlyTable(table, c.Relation)
	b.pinColumns(r, &pg.RangeVar{})
	condition := b.conditionIn(policyClause, "POLICY", selected(tree))
	if inspect != nil {
		inspect(tree, r)
	}
	return renameReads(condition, own, row)
}

// renameReads makes e, with its subqueries, read the columns to in place of from.
func renameReads(e *expr.Expr, from, to []bound.ScanColumn) *expr.Expr {
	var inNode func(bound.Node) bound.Node
	inExpr := func(e *expr.Expr) *expr.Expr {
		return bound.MapQueries(e, inNode).Rewrite(func(e *expr.Expr) *expr.Expr {
			if i := slices.IndexFunc(from, func(c bound.ScanColumn) bool { return c.ID == e.ID }); i >= 0 && e.Kind == expr.Column {
				return to[i].Output().Ref()
			}
			return e
		})
	}
	inNode = func(n bound.Node) bound.Node { return n.Map(bound.Mapper{MapInput: inNode, MapExpr: inExpr}) }
	return inExpr(e)
}

// rowCheck returns what a command asks of a row, or nil if no policy applies. A
// stored row must meet the policies' USING, and a new one their WITH CHECK.
func (b *binder) rowCheck(table *catalog.Table, command catalog.Privileges, stored bool) *bound.RowCheck {
	if !b.isRestricted(table) {
		return nil
	}
	row := b.tableColumns(&relation{name: table.Name}, table)
	part, kind := checkOf, ""
	if stored {
		part, kind = usingOf, " (USING expression)"
	}
	rules := b.rules(table, row, command, part)
	if b.readsTarget() {
		rules = append(rules, b.rules(table, row, catalog.Select, usingOf)...)
	}
	check, read := &bound.RowCheck{}, map[expr.ColumnID]bool{}
	for _, rule := range rules {
		name := ""
		if rule.name != "" {
			name = ` "` + rule.name + `"`
		}
		check.Rules = append(check.Rules, bound.RowRule{Condition: rule.condition, Violation: sqlerr.New(sqlerr.InsufficientPrivilege,
			`new row violates row-level security policy%s%s for table "%s"`, name, kind, table.Name)})
		bound.WalkExpr(rule.condition, nil, func(e *expr.Expr) { read[e.ID] = true })
	}
	check.Row = slices.DeleteFunc(row, func(c bound.ScanColumn) bool { return !read[c.ID] })
	return check
}

// checkInsert notes what an INSERT or a COPY needs, once all that it reads is bound.
func (b *binder) checkInsert(node *bound.Insert, in *insertion) {
	if b.rights().Superuser {
		return
	}
	table := node.Table
	inserted := b.need(table, catalog.Insert)
	for _, t := range in.targets[:len(in.values)] {
		inserted.add(table.ColumnNamed(t.Name).Number)
	}
	node.Check = b.rowCheck(table, catalog.Insert, false)
	if conflict := node.OnConflict; conflict != nil && conflict.Updates {
		conflict.Reach, conflict.Check = b.rowCheck(table, catalog.Update, true), b.rowCheck(table, catalog.Update, false)
	}
}

// needArbiters notes that naming a conflict's indexes reads their columns.
func (b *binder) needArbiters(table *catalog.Table, arbiters []*catalog.Index) {
	for _, index := range arbiters {
		for _, column := range index.ColumnsRead() {
			b.targetReads(table).add(column)
		}
	}
}

// restrictChange leaves an UPDATE or a DELETE the rows that it may reach, once all
// that it reads is bound.
func (b *binder) restrictChange(target *relation, command catalog.Privileges) {
	b.restrict(target, command)
	if b.readsTarget() {
		b.restrict(target, catalog.Select)
	}
}

// withPolicies puts a locked relation's policies before the other conditions that
// a row must meet when it is read again.
func withPolicies(r *relation, recheck *expr.Expr) *expr.Expr {
	return expr.Conjoin(slices.Concat(r.policies, recheck.Conjuncts()))
}

// shield puts a barrier in a security_barrier view's query. It goes below the
// select list, so that what passes it is judged as it will be computed.
func shield(rows *rowSet) {
	below := &rows.node
	if project, ok := rows.node.(*bound.Project); ok {
		below = &project.Input
	}
	barrier := &bound.Barrier{Input: *below}
	if source := rows.source; source != nil {
		barrier.Table, barrier.Row = source.scan.Table, source.row().ID
	}
	*below = barrier
}
