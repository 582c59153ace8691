package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

func (b *binder) join(n *pg.JoinExpr, later []*pg.Node) (*fromItem, []*relation) {
	l := b.level
	outside := l.visible
	left, leftNames := b.fromItem(n.Larg, append([]*pg.Node{n.Rarg}, later...))

	l.visible = slices.Concat(outside, leftNames)
	if n.Jointype == pg.JoinType_JOIN_RIGHT || n.Jointype == pg.JoinType_JOIN_FULL {
		bar(leftNames, "The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
	}
	right, rightNames := b.fromItem(n.Rarg, later)
	bar(leftNames, "")
	b.checkNames(leftNames, rightNames)
	members := slices.Concat(leftNames, rightNames)

	item := &fromItem{left: left, right: right}
	leftColumns, rightColumns := unqualifiedColumns(leftNames), unqualifiedColumns(rightNames)
	using := identifiers(n.UsingClause)
	if n.IsNatural {
		using = sharedNames(leftColumns, rightColumns)
	}
	var merged []column
	if n.Quals != nil {
		l.visible = members
		item.on = b.conditionIn(plainClause("JOIN conditions"), "JOIN/ON", n.Quals)
	} else {
		merged, item.on = b.mergeColumns(n.Jointype, using, &leftColumns, &rightColumns)
	}
	l.visible = outside
	item.setKind(n.Jointype)

	whole := b.newRelation("", n.Alias)
	whole.columns = slices.Concat(merged, leftColumns, rightColumns)
	whole.join, item.names = item, []*relation{whole}
	b.renameColumns(whole, n.Alias)
	if n.Alias != nil {
		return item, []*relation{whole}
	}
	if n.JoinUsingAlias != nil {
		alias := b.newRelation("", n.JoinUsingAlias)
		alias.columns, alias.join, item.names = merged, item, append(item.names, alias)
		b.checkNames(members, []*relation{alias})
		members = append(members, alias)
	}
	for _, member := range members {
		member.joined = true
	}
	return item, append(members, whole)
}

func bar(relations []*relation, reason string) {
	for _, r := range relations {
		r.barred = reason
	}
}

func (f *fromItem) setKind(kind pg.JoinType) {
	makeNullable := func(item *fromItem) {
		if item.relation != nil {
			item.relation.nullable = true
		}
		for _, r := range item.names {
			r.nullable = true
		}
	}
	switch kind {
	case pg.JoinType_JOIN_RIGHT:
		f.left, f.right = f.right, f.left
		fallthrough
	case pg.JoinType_JOIN_LEFT:
		f.kind = bound.LeftJoin
		f.right.walk(makeNullable)
	case pg.JoinType_JOIN_FULL:
		f.kind = bound.FullJoin
		f.left.walk(makeNullable)
		f.right.walk(makeNullable)
	}
}

func unqualifiedColumns(relations []*relation) []column {
	var columns []column
	for _, r := range relations {
		if !r.joined {
			columns = append(columns, r.columns...)
		}
	}
	return columns
}

func sharedNames(left, right []column) []string {
	var names []string
	for _, l := range left {
		if !l.hidden && slices.ContainsFunc(right, func(r column) bool { return !r.hidden && r.name == l.name }) {
			names = append(names, l.name)
		}
	}
	return names
}

// mergeColumns takes the columns of USING out of both sides. It returns them
// merged, and the condition that they are equal.
func (b *binder) mergeColumns(kind pg.JoinType, using []string, left, right *[]column) ([]column, *expr.Expr) {
	var merged []column
	var conditions []*expr.Expr
	for i, name := range using {
		if slices.Contains(using[:i], name) {
			panic(b.errorAt(nowhere, sqlerr.DuplicateColumn, "column name %q appears more than once in USING clause", name))
		}
		l, r := b.takeColumn(left, name, "left"), b.takeColumn(right, name, "right")
		conditions = append(conditions, b.asCondition("JOIN/USING", b.operator("=", l, r, nowhere)))
		sides := b.unify("JOIN/USING", []*expr.Expr{l, r})
		value := sides[0]
		if kind == pg.JoinType_JOIN_INNER && value != l {
			value = sides[1]
		}
		switch kind {
		case pg.JoinType_JOIN_RIGHT:
			value = sides[1]
		case pg.JoinType_JOIN_FULL:
			value = &expr.Expr{Kind: expr.Coalesce, Type: value.Type, Args: sides}
		}
		merged = append(merged, column{name: name, value: value})
	}
	return merged, expr.Conjoin(conditions)
}

func (b *binder) takeColumn(columns *[]column, name, side string) *expr.Expr {
	named := func(c column) bool { return c.name == name }
	i := slices.IndexFunc(*columns, named)
	if i < 0 {
		panic(b.errorAt(nowhere, sqlerr.UndefinedColumn, "column %q specified in USING clause does not exist in %s table", name, side))
	}
	value := b.readColumn(&(*columns)[i], nowhere)
	*columns = slices.Delete(*columns, i, i+1)
	if slices.ContainsFunc(*columns, named) {
		panic(b.errorAt(nowhere, sqlerr.AmbiguousColumn, "common column name %q appears more than once in %s table", name, side))
	}
	return value
}
