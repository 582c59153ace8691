package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// columnRef binds a name in an expression: a column or a whole row.
func (b *binder) columnRef(ref *pg.ColumnRef) *expr.Expr {
	at := ref.Location
	qualifier, name := identifiers(ref.Fields[:len(ref.Fields)-1]), ref.Fields[len(ref.Fields)-1].GetString_().GetSval()
	if b.level.clause == defaultClause {
		panic(b.errorAt(at, sqlerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression"))
	}
	if len(qualifier) > 0 {
		r := b.qualifiedRelation(qualifier, at)
		if isStar(ref.Fields) {
			return b.wholeRow(r, at)
		}
		if c := b.columnOf(r, name, at); c != nil {
			return b.readColumn(c, at)
		}
		if e := b.systemColumn(r, name); e != nil {
			return b.place(e, at)
		}
		panic(b.errorAt(at, sqlerr.UndefinedColumn, "column %s.%s does not exist", qualifier[len(qualifier)-1], name))
	}
	for l := b.level; l != nil; l = l.parent {
		if c := b.columnAmong(l.visible, name, at); c != nil {
			return b.readColumn(c, at)
		}
	}
	if r := b.findRelation([]string{name}, at); r != nil {
		return b.wholeRow(r, at)
	}
	if len(b.level.visible) == 1 {
		if e := b.systemColumn(b.level.visible[0], name); e != nil {
			return b.place(e, at)
		}
	}
	panic(b.errorAt(at, sqlerr.UndefinedColumn, "column %q does not exist", name))
}

// systemColumn returns the one system column that there is, tableoid, or nil.
func (b *binder) systemColumn(r *relation, name string) *expr.Expr {
	if r.table() != nil && name != "tableoid" && slices.Contains(systemColumns, name) {
		panic(b.unsupported(nowhere, "system column %q", name))
	}
	if name != "tableoid" || r.object == nil {
		return nil
	}
	// It would be kept as a number, which is another table's after LIKE or a restore.
	if b.storing && b.level.clause != transformClause {
		panic(b.unsupported(nowhere, "system column %q in %s", name, b.level.clause.name))
	}
	return b.unlessAbsent(r, expr.NewConst(types.Oid, types.Value{Int: int64(r.object.Head().OID)}), nowhere)
}

// columnAmong returns the column that an unqualified name means, or nil.
func (b *binder) columnAmong(relations []*relation, name string, at int32) *column {
	var found *column
	for _, r := range relations {
		if r.joined {
			continue
		}
		if c := b.columnOf(r, name, at); c != nil {
			if found != nil {
				panic(b.errorAt(at, sqlerr.AmbiguousColumn, "column reference %q is ambiguous", name))
			}
			b.checkReachable(r, at)
			found = c
		}
	}
	return found
}

func (b *binder) columnOf(r *relation, name string, at int32) *column {
	var found *column
	for i := range r.columns {
		if r.columns[i].name == name {
			if found != nil {
				panic(b.errorAt(at, sqlerr.AmbiguousColumn, "column reference %q is ambiguous", name))
			}
			found = &r.columns[i]
		}
	}
	return found
}

func (b *binder) checkReachable(r *relation, at int32) {
	if r.barred != "" {
		panic(b.errorAt(at, sqlerr.InvalidColumnReference, "invalid reference to FROM-clause entry for table %q", r.name).
			detail("%s", r.barred))
	}
}

func (b *binder) readColumn(c *column, at int32) *expr.Expr {
	return c.value.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Kind != expr.Column || b.columns[e.ID].level == nil {
			return e
		}
		b.noteViewRead(&b.columns[e.ID])
		if info := &b.columns[e.ID]; info.relation != nil {
			info.relation.reads.add(info.number)
		}
		return b.read(expr.Output{ID: e.ID, Type: e.Type}, at)
	})
}

// findRelation returns the visible relation with a name, which may have a
// schema and a database before it, or nil.
func (b *binder) findRelation(qualifier []string, at int32) *relation {
	schema, name := b.splitName(qualifier, at)
	for l := b.level; l != nil; l = l.parent {
		for _, r := range l.visible {
			if r.name == name && (schema == "" || r.object != nil && !r.aliased && b.isNamed(r.object, schema, name)) {
				if schema == "" && slices.ContainsFunc(l.visible, func(o *relation) bool { return o != r && o.name == name }) {
					panic(b.errorAt(at, sqlerr.AmbiguousAlias, "table reference %q is ambiguous", name))
				}
				b.checkReachable(r, at)
				return r
			}
		}
	}
	return nil
}

func (b *binder) isNamed(object catalog.Object, schema, name string) bool {
	return object == b.systemRelation(schema, name) || object == b.lookupRelation(schema, name)
}

func (b *binder) qualifiedRelation(qualifier []string, at int32) *relation {
	if r := b.findRelation(qualifier, at); r != nil {
		return r
	}
	name := qualifier[len(qualifier)-1]
	for l := b.level; l != nil; l = l.parent {
		for _, r := range l.seen {
			invalid := b.errorAt(at, sqlerr.UndefinedTable, "invalid reference to FROM-clause entry for table %q", name)
			if r.name == name {
				panic(invalid.detail("There is an entry for table %q, but it cannot be referenced from this part of the query.", name))
			}
			if r.object != nil && r.object.Head().Name == name {
				panic(invalid.hint("Perhaps you meant to reference the table alias %q.", r.name))
			}
		}
	}
	panic(b.errorAt(at, sqlerr.UndefinedTable, "missing FROM-clause entry for table %q", name))
}

// expandStar returns the columns that * or table.* stands for.
func (b *binder) expandStar(ref *pg.ColumnRef) []*target {
	if len(ref.Fields) > 1 {
		return b.allColumns(b.qualifiedRelation(identifiers(ref.Fields[:len(ref.Fields)-1]), ref.Location), ref.Location)
	}
	if len(b.level.visible) == 0 {
		panic(b.errorAt(ref.Location, sqlerr.SyntaxError, "SELECT * with no tables specified is not valid"))
	}
	var targets []*target
	for _, r := range b.level.visible {
		if !r.joined {
			targets = append(targets, b.allColumns(r, ref.Location)...)
		}
	}
	return targets
}

func (b *binder) allColumns(r *relation, at int32) []*target {
	targets := make([]*target, 0, len(r.columns))
	for i := range r.columns {
		if c := &r.columns[i]; !c.hidden {
			targets = append(targets, &target{name: c.name, expr: b.readColumn(c, at)})
		}
	}
	return targets
}

// wholeRow returns a relation's row as one record.
func (b *binder) wholeRow(r *relation, at int32) *expr.Expr {
	if r.scalar {
		return b.readColumn(&r.columns[0], at)
	}
	return b.place(b.unlessAbsent(r, b.record(b.allColumns(r, at)), at), at)
}

// unlessAbsent returns e, or NULL where an outer join found no row of r.
func (b *binder) unlessAbsent(r *relation, e *expr.Expr, at int32) *expr.Expr {
	if !r.nullable {
		return e
	}
	if r.join == nil {
		return choose(b.isAbsent(r, at), null(e.Type), e)
	}
	var absent []*expr.Expr
	r.join.walk(func(f *fromItem) {
		if f.relation != nil {
			absent = append(absent, b.isAbsent(f.relation, at))
		}
	})
	return choose(and(absent...), null(e.Type), e)
}

func (b *binder) isAbsent(r *relation, at int32) *expr.Expr {
	if r.presence.ID == 0 {
		if r.source != nil {
			r.source.rowID()
			r.presence = r.source.row()
		} else {
			marker := b.compute(r.name, boolean(true))
			r.node = &bound.Project{Input: r.node, Exprs: append(passOn(r.node), marker)}
			r.presence = marker.Output()
		}
		info := &b.columns[r.presence.ID]
		info.level, info.relation, info.name = b.levelOf(r), r, "*"
	}
	return expr.TestNull(b.read(r.presence, at))
}

// levelOf returns the level whose FROM has the relation.
func (b *binder) levelOf(r *relation) *level {
	l := b.level
	for !slices.Contains(l.seen, r) {
		l = l.parent
	}
	return l
}

// qualifiedName names a column in a message, as in docs.body.
func (b *binder) qualifiedName(id expr.ColumnID) string {
	info := &b.columns[id]
	if info.relation == nil {
		return info.name
	}
	return strings.TrimPrefix(info.relation.name+"."+info.name, ".")
}
