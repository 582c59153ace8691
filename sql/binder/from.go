package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/syscat"
	"dowse/sql/types"
)

// fromItem is a relation, or a join of two items. It becomes bound nodes only
// when the whole query is bound, because an expression may still add a column to
// a relation, and a search function rearranges the joins.
type fromItem struct {
	relation    *relation
	kind        bound.JoinKind
	left, right *fromItem
	on          *expr.Expr
	// names are the relations that stand for a join.
	names []*relation
	// reads are the columns outside it that a relation reads.
	reads []*expr.Expr
}

func crossJoin(left, right *fromItem) *fromItem {
	if left == nil {
		return right
	}
	return &fromItem{left: left, right: right}
}

func (f *fromItem) build() bound.Node {
	switch {
	case f == nil:
		return oneRow()
	case f.relation != nil:
		return f.relation.node
	}
	return &bound.Join{Kind: f.kind, Left: f.left.build(), Right: f.right.build(), On: f.on}
}

// walk visits the item and every item below it.
func (f *fromItem) walk(visit func(*fromItem)) {
	if f != nil {
		visit(f)
		f.left.walk(visit)
		f.right.walk(visit)
	}
}

// innerConditions returns the conditions of the joins that every row satisfies.
func (f *fromItem) innerConditions() []*expr.Expr {
	switch {
	case f == nil || f.relation != nil || f.kind == bound.FullJoin:
		return nil
	case f.kind == bound.LeftJoin:
		return f.left.innerConditions()
	}
	return slices.Concat(f.left.innerConditions(), f.right.innerConditions(), f.on.Conjuncts())
}

// from binds a FROM list and makes its relations visible. In UPDATE and DELETE
// it follows the target.
func (b *binder) from(list []*pg.Node, target *relation) *fromItem {
	l := b.level
	var tree *fromItem
	if target != nil {
		tree = &fromItem{relation: target}
		target.barred = "The target table cannot be referenced from this part of the query."
	}
	for i, node := range list {
		before := l.visible
		item, relations := b.fromItem(node, list[i+1:])
		b.checkNames(before, relations)
		l.visible = append(before, relations...)
		tree = crossJoin(tree, item)
	}
	if target != nil {
		target.barred = ""
	}
	if l.search != nil {
		b.searchArguments(l.search)
	}
	return tree
}

// filtered returns the rows of a FROM that satisfy a WHERE.
func (b *binder) filtered(from *fromItem, where *expr.Expr) bound.Node {
	if b.level.search != nil {
		return b.placeSearch(from, where)
	}
	return filter(from.build(), where.Conjuncts())
}

func (b *binder) checkNames(left, right []*relation) {
	for _, r := range right {
		for _, l := range left {
			differentTables := l.object != nil && r.object != nil && !l.aliased && !r.aliased && l.object != r.object
			if r.name != "" && r.name == l.name && !differentTables {
				panic(b.errorAt(nowhere, sqlerr.DuplicateAlias, "table name %q specified more than once", r.name))
			}
		}
	}
}

// fromItem binds one item, and returns it with the relations that it makes
// visible. The last of them has all of its columns. Later are the items after it.
func (b *binder) fromItem(node *pg.Node, later []*pg.Node) (*fromItem, []*relation) {
	firstRead := len(b.reads)
	var r *relation
	switch n := node.Node.(type) {
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, later)
	case *pg.Node_RangeVar:
		r = b.namedRelation(n.RangeVar)
	case *pg.Node_RangeSubselect:
		r = b.fromSubquery(n.RangeSubselect)
	case *pg.Node_RangeFunction:
		if call, kind := searchFunction(n.RangeFunction); kind != nil {
			return b.fromSearch(n.RangeFunction, call, kind, later)
		}
		r = b.fromFunction(n.RangeFunction)
	default:
		panic(b.unsupported(nowhere, "%s in FROM", describe(node)))
	}
	return &fromItem{relation: r, reads: slices.Clone(b.reads[firstRead:])}, []*relation{r}
}

// maxRelations bounds the tables and joins of one FROM, since the time to plan
// them grows with the cube of their number.
const maxRelations = 256

// newRelation starts a relation of the current level, under its alias if any.
func (b *binder) newRelation(name string, alias *pg.Alias) *relation {
	if len(b.level.seen) == maxRelations {
		panic(b.errorAt(nowhere, sqlerr.StatementTooComplex, "a FROM clause can have at most %d tables and joins", maxRelations))
	}
	r := &relation{name: name}
	if alias != nil {
		r.name, r.aliased = alias.Aliasname, true
	}
	b.level.seen = append(b.level.seen, r)
	return r
}

// renameColumns applies an alias's list of column names.
func (b *binder) renameColumns(r *relation, alias *pg.Alias) {
	names := alias.GetColnames()
	if len(names) > len(r.columns) {
		panic(b.errorAt(nowhere, sqlerr.InvalidColumnReference, "table %q has %d columns available but %d columns specified",
			r.name, len(r.columns), len(names)))
	}
	for i, name := range identifiers(names) {
		r.columns[i].name = name
		if value := r.columns[i].value; value.Kind == expr.Column && b.columns[value.ID].relation == r {
			b.columns[value.ID].name = name
		}
	}
}

// namedRelation binds the name of a common table, a table or a view.
func (b *binder) namedRelation(name *pg.RangeVar) *relation {
	if name.Schemaname == "" {
		if cte := b.findCommonTable(name.Relname); cte != nil {
			return b.readCommonTable(cte, name)
		}
	}
	return b.objectRelation(b.readableRelation(name), name)
}

// objectRelation reads an object of the catalog under a name.
func (b *binder) objectRelation(object catalog.Object, name *pg.RangeVar) *relation {
	r := b.openRelation(object, name)
	b.checkedRead(r)
	return r
}

// openRelation is objectRelation for a caller that will say which privileges it needs.
func (b *binder) openRelation(object catalog.Object, name *pg.RangeVar) *relation {
	r := b.newRelation(name.Relname, name.Alias)
	r.object = object
	switch object := object.(type) {
	case *catalog.Table:
		b.use(object, bound.ReadAccess)
		scan := &bound.Scan{Table: object, Alias: r.name, Reads: b.tableColumns(r, object)}
		r.node, r.source = scan, &tableSource{scan: scan}
		b.guard(r)
	case *catalog.View:
		b.readView(r, object)
	case *catalog.Sequence:
		b.readSequence(r, object)
	case *syscat.Relation:
		b.readSystem(r, object)
	default:
		panic(b.errorAt(name.Location, sqlerr.WrongObjectType, "cannot open relation %q", name.Relname).
			detail("This operation is not supported for indexes."))
	}
	if respelling := b.respelt(); respelling != nil {
		respelling.relations[name.Location] = object
	}
	b.pinColumns(r, name)
	b.renameColumns(r, name.Alias)
	return r
}

// tableColumns gives a relation a table's columns. It returns them after the row id.
func (b *binder) tableColumns(r *relation, table *catalog.Table) []bound.ScanColumn {
	reads := make([]bound.ScanColumn, 1, len(table.Columns)+1)
	reads[0] = bound.ScanColumn{ID: b.newColumn(r.name+".rowid", types.Int8).ID, Type: types.Int8, Number: bound.RowID}
	r.columns = make([]column, 0, len(table.Columns))
	for i := range table.Columns {
		c := &table.Columns[i]
		if c.Dropped {
			continue
		}
		output := b.newColumn(r.name+"."+c.Name, c.Type)
		b.addColumn(r, c.Name, output)
		info := &b.columns[output.ID]
		info.modifier, info.table, info.number = c.Modifier, table.OID, c.Number
		reads = append(reads, bound.ScanColumn{ID: output.ID, Type: c.Type, Number: c.Number})
	}
	return reads
}

// onlyTable makes a table's columns all that the current level sees. Reading them
// needs no privilege.
func (b *binder) onlyTable(table *catalog.Table, name string) (*relation, []bound.ScanColumn) {
	r := b.newRelation(name, nil)
	r.object, b.level.visible = table, []*relation{r}
	return r, b.tableColumns(r, table)
}

func (b *binder) fromSubquery(n *pg.RangeSubselect) *relation {
	l := b.level
	visible, clause := l.visible, l.clause
	if !n.Lateral {
		l.visible = nil
	}
	l.clause = plainClause("FROM clause of their own query level")
	rows := b.subquery(n.Subquery.GetSelectStmt(), l.lockingOf(n.Alias.GetAliasname()))
	l.visible, l.clause = visible, clause

	r := b.newRelation("", n.Alias)
	b.adopt(r, rows)
	b.renameColumns(r, n.Alias)
	return r
}

// adopt makes a subquery's rows those of a relation.
func (b *binder) adopt(r *relation, rows *rowSet) {
	r.node, r.source = rows.node, rows.source
	for i, output := range rows.node.Columns() {
		b.addColumn(r, rows.names[i], output)
	}
}
