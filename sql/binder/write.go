package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// writableTable resolves the table that a statement changes.
func (b *binder) writableTable(name *pg.RangeVar, verb string) *catalog.Table {
	switch object := b.relationNamed(name).(type) {
	case *catalog.Table:
		b.use(object, bound.WriteAccess)
		return object
	case *catalog.View:
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "cannot %s view %q", verb, name.Relname).
			hint("Views are read-only. Write to the table instead."))
	case *catalog.Sequence:
		panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "cannot change sequence %q", name.Relname))
	}
	panic(b.errorAt(name.Location, sqlerr.WrongObjectType, "cannot open relation %q", name.Relname))
}

func relationName(name *pg.RangeVar) string {
	if name.Alias != nil {
		return name.Alias.Aliasname
	}
	return name.Relname
}

// tableRow returns a relation for a row that a write has at hand, with its columns.
func (b *binder) tableRow(table *catalog.Table, name *pg.RangeVar) (*relation, []bound.ScanColumn) {
	r := b.newRelation(name.Relname, name.Alias)
	r.object, r.reads = table, b.targetReads(table)
	return r, b.tableColumns(r, table)
}

// changedRows is the FROM and WHERE of an UPDATE or a DELETE.
type changedRows struct {
	target *relation
	from   *fromItem
	where  *expr.Expr
}

func (b *binder) changedRows(name *pg.RangeVar, verb string, others []*pg.Node, where *pg.Node) changedRows {
	c := changedRows{target: b.openRelation(b.writableTable(name, verb), name)}
	c.target.reads = b.targetReads(c.target.table())
	b.level.visible = []*relation{c.target}
	c.from = b.from(others, c.target)
	if where.GetCurrentOfExpr() != nil {
		panic(b.unsupported(nowhere, "WHERE CURRENT OF"))
	}
	c.where = b.conditionIn(plainClause("WHERE"), "WHERE", where)
	return c
}

func (b *binder) lockChanged(c changedRows, command catalog.Privileges, strength bound.LockStrength) *bound.Lock {
	b.restrictChange(c.target, command)
	return &bound.Lock{
		Input: b.filtered(c.from, c.where), Targets: []bound.LockTarget{lockTarget(c.target, strength)},
		Recheck: withPolicies(c.target, recheck(c.from, c.where)),
	}
}

func (b *binder) delete(n *pg.DeleteStmt) *rowSet {
	b.enter()
	defer b.leave()
	b.withClause(n.WithClause)
	c := b.changedRows(n.Relation, "delete from", n.UsingClause, n.WhereClause)
	node := &bound.Delete{Table: c.target.table(), Row: c.target.source.rowID()}
	rows := b.returning(node, n.ReturningList)
	b.need(node.Table, catalog.Delete)
	node.Input = b.lockChanged(c, catalog.Delete, bound.ForUpdate)
	return rows
}

func (b *binder) update(n *pg.UpdateStmt) *rowSet {
	l := b.enter()
	defer b.leave()
	b.withClause(n.WithClause)
	c := b.changedRows(n.Relation, "update", n.FromClause, n.WhereClause)
	table := c.target.table()
	node := &bound.Update{Table: table, Row: c.target.source.rowID(), Set: b.assignments(c.target, n.TargetList)}
	// RETURNING sees the new row under the target's name.
	l.visible[0], node.Written = b.tableRow(table, n.Relation)
	rows := b.returning(node, n.ReturningList)
	node.Input, node.Check = b.lockChanged(c, catalog.Update, bound.ForNoKeyUpdate), b.rowCheck(table, catalog.Update, false)
	return rows
}

// returning puts RETURNING, which may be empty, above a write.
func (b *binder) returning(write bound.Node, list []*pg.Node) *rowSet {
	targets := b.targetList(plainClause("RETURNING"), list)
	for _, t := range targets {
		t.expr = b.known(t.expr)
	}
	rows := b.project(write, targets)
	rows.silent = len(list) == 0
	return b.underWith(rows)
}

// valueOrDefault binds a column's new value. It returns nil for DEFAULT.
func (b *binder) valueOrDefault(node *pg.Node) *expr.Expr {
	if node.GetSetToDefault() != nil {
		return nil
	}
	return b.expr(node)
}

// assignable converts e to a column's type. What names e in the error.
func (b *binder) assignable(column string, t *types.Type, what string, e *expr.Expr) *expr.Expr {
	converted := b.convert(e, t, onAssignment)
	if converted == nil {
		panic(b.errorAt(b.locate(e), sqlerr.DatatypeMismatch, "column %q is of type %s but %s is of type %s", column, t.Display, what, e.Type.Display).
			hint("You will need to rewrite or cast the expression."))
	}
	return converted
}

// assignment gives a column a value of its type, or its default for nil.
func (b *binder) assignment(column *catalog.Column, value *expr.Expr) bound.Assignment {
	if value == nil {
		return bound.Assignment{Column: column.Number, Expr: b.defaultOf(column), Default: true}
	}
	return bound.Assignment{Column: column.Number, Expr: b.fit(value, column.Modifier, false)}
}

// checkAssignable refuses a value for a column that is always generated.
func (b *binder) checkAssignable(column *catalog.Column, message, identityHint string) {
	if column.Generated != nil {
		panic(b.errorAt(nowhere, sqlerr.GeneratedAlways, message, column.Name).detail("Column %q is a generated column.", column.Name))
	}
	if column.Identity == catalog.IdentityAlways {
		panic(b.errorAt(nowhere, sqlerr.GeneratedAlways, message, column.Name).
			detail("Column %q is an identity column defined as GENERATED ALWAYS.", column.Name).hint("%s", identityHint))
	}
}

// assignments binds a SET list whose old row is target.
func (b *binder) assignments(target *relation, list []*pg.Node) []bound.Assignment {
	defer b.inClause(plainClause("UPDATE"))()
	var set []bound.Assignment
	var row []*expr.Expr
	updated := b.need(target.table(), catalog.Update)
	whole := map[string]bool{} // whether each column so far was assigned as a whole
	for _, node := range list {
		t := node.GetResTarget()
		column := b.columnNamed(target.table(), t.Name, t.Location)
		updated.add(column.Number)
		var value *expr.Expr
		if multiple := t.Val.GetMultiAssignRef(); multiple == nil {
			value = b.valueOrDefault(t.Val)
		} else {
			if multiple.Colno == 1 {
				row = b.assignedRow(multiple)
			}
			value = row[multiple.Colno-1]
		}
		if wasWhole, again := whole[t.Name]; again && (wasWhole || t.Indirection == nil) {
			panic(b.errorAt(nowhere, sqlerr.SyntaxError, "multiple assignments to same column %q", t.Name))
		}
		whole[t.Name] = t.Indirection == nil
		if t.Indirection != nil {
			old := b.readColumn(b.columnOf(target, t.Name, t.Location), t.Location)
			if i := slices.IndexFunc(set, func(a bound.Assignment) bool { return a.Column == column.Number }); i >= 0 {
				old = set[i].Expr
				set = slices.Delete(set, i, i+1)
			}
			value = b.assignPart(old, t, value)
		}
		if value != nil {
			value = b.assignable(column.Name, column.Type, "expression", value)
			b.checkAssignable(column, "column %q can only be updated to DEFAULT", "")
		}
		if column.Generated == nil {
			set = append(set, b.assignment(column, value))
		}
	}
	return set
}

// assignedRow binds the right side of SET (a, b) = ..., with nil for DEFAULT.
func (b *binder) assignedRow(n *pg.MultiAssignRef) []*expr.Expr {
	var values []*expr.Expr
	if row := n.Source.GetRowExpr(); row != nil {
		values = b.itemList(row.Args, b.valueOrDefault)
	} else if link := n.Source.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		values = b.queryFields(link)
	} else {
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"))
	}
	if len(values) != int(n.Ncolumns) {
		panic(b.errorAt(nowhere, sqlerr.SyntaxError, "number of columns does not match number of values"))
	}
	return values
}

// queryFields returns a scalar subquery for each column of a query. Each runs
// the query anew, so all must find the same row.
func (b *binder) queryFields(link *pg.SubLink) []*expr.Expr {
	var fields []*expr.Expr
	volatileCalls := b.volatileCalls
	for width := 1; len(fields) < width; {
		query := b.nestedQuery(link)
		columns := passOn(query)
		if width = len(columns); width == 0 {
			break
		}
		if width > 1 && b.volatileCalls > volatileCalls {
			panic(b.unsupported(link.Location, "assigning several columns from a subquery that calls a volatile function"))
		}
		project := &bound.Project{Input: query, Exprs: columns[len(fields) : len(fields)+1]}
		fields = append(fields, &expr.Expr{Kind: expr.ScalarQuery, Type: project.Exprs[0].Expr.Type, Query: project})
	}
	return fields
}

// assignPart returns old with the part that a target's subscripts name replaced.
func (b *binder) assignPart(old *expr.Expr, t *pg.ResTarget, value *expr.Expr) *expr.Expr {
	if slices.ContainsFunc(t.Indirection, func(step *pg.Node) bool { return step.GetAIndices() == nil }) {
		panic(b.errorAt(t.Location, sqlerr.DatatypeMismatch, "cannot assign to field %q of column %q because its type %s is not a composite type",
			lastName(t.Indirection), t.Name, old.Type.Display))
	}
	if value == nil {
		panic(b.errorAt(t.Location, sqlerr.FeatureNotSupported, "cannot set an array element to DEFAULT"))
	}
	if old.Type == types.JSONB {
		value = b.assignable(t.Name, types.JSONB, "expression", value)
		return b.builtin("jsonb_assign", append([]*expr.Expr{old, value}, b.jsonPath(t.Indirection)...)...)
	}
	indexes, isSlice := b.arrayIndexes(old, t.Indirection)
	fn, part := function.AssignSubscript, old.Type.Elem
	if isSlice {
		fn, part = function.AssignSlice, old.Type
	}
	return expr.NewCall(fn, old.Type, append([]*expr.Expr{old, b.assignable(t.Name, part, "expression", value)}, indexes...)...)
}
