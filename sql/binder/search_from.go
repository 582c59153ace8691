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

// search is the search function of a FROM. Its columns are known at once; its
// arguments are bound when all of the FROM is, since its table may come later.
type search struct {
	written  *pg.FuncCall
	kind     *searchKind
	relation *relation
	node     *bound.Search
	rank     expr.Output
}

// searchFunction returns the search that an item of FROM calls, if it does.
func searchFunction(n *pg.RangeFunction) (*pg.FuncCall, *searchKind) {
	written := n.Functions[0].GetList().Items[0].GetFuncCall()
	return written, searchKindOf(written)
}

func (b *binder) fromSearch(n *pg.RangeFunction, written *pg.FuncCall, kind *searchKind, later []*pg.Node) (*fromItem, []*relation) {
	if b.level.search != nil {
		panic(b.errorAt(written.Location, sqlerr.FeatureNotSupported, "a FROM clause may have only one search function").
			hint("Combine searches with RRF or WEIGHTED, or put each in a subquery."))
	}
	if n.Ordinality || n.IsRowsfrom || n.Coldeflist != nil {
		panic(b.unsupported(written.Location, "ROWS FROM, WITH ORDINALITY or a column definition list on a search function"))
	}
	var item *fromItem
	var relations []*relation
	if ref := b.firstSearchedColumn(written, kind); ref != nil && !b.isBeside(ref, later) {
		table := b.impliedTable(ref)
		item, relations = &fromItem{relation: table}, []*relation{table}
	}
	r := b.newRelation(calledName(written), n.Alias)
	node := &bound.Search{}
	for _, added := range kind.adds {
		output := b.newColumn(added.name, added.typ)
		b.addColumn(r, added.name, output)
		r.columns[len(r.columns)-1].hidden = added == explanationColumn
		if added == rankColumn {
			r.presence = output
		}
		node.Adds = append(node.Adds, bound.SearchColumn{ID: output.ID, Type: added.typ, Name: added.name})
	}
	b.renameColumns(r, n.Alias)
	b.checkNames(relations, []*relation{r})
	b.level.search = &search{written, kind, r, node, r.presence}
	return crossJoin(item, &fromItem{relation: r}), append(relations, r)
}

// firstSearchedColumn returns a column that a search names, or nil.
func (b *binder) firstSearchedColumn(n *pg.FuncCall, kind *searchKind) *pg.ColumnRef {
	sources, _ := b.splitSearchArgs(n, kind)
	if leg := sources[0].GetFuncCall(); kind.isFusion() {
		return b.firstSearchedColumn(leg, searchKindOf(leg))
	}
	return firstColumn(sources[0])
}

func firstColumn(nodes ...*pg.Node) *pg.ColumnRef {
	for _, node := range nodes {
		var ref *pg.ColumnRef
		switch n := node.GetNode().(type) {
		case *pg.Node_ColumnRef:
			ref = n.ColumnRef
		case *pg.Node_AExpr:
			ref = firstColumn(n.AExpr.Lexpr, n.AExpr.Rexpr)
		case *pg.Node_FuncCall:
			ref = firstColumn(n.FuncCall.Args...)
		case *pg.Node_CoalesceExpr:
			ref = firstColumn(n.CoalesceExpr.Args...)
		case *pg.Node_TypeCast:
			ref = firstColumn(n.TypeCast.Arg)
		case *pg.Node_AIndirection:
			ref = firstColumn(n.AIndirection.Arg)
		}
		if ref != nil {
			return ref
		}
	}
	return nil
}

// isBeside reports whether a relation of this FROM, bound already or among the
// later items, is the one that a searched column names.
func (b *binder) isBeside(ref *pg.ColumnRef, later []*pg.Node) bool {
	names := identifiers(ref.Fields)
	offers := func(relation string, columns []string) bool {
		if len(names) > 1 {
			return relation == names[len(names)-2]
		}
		return slices.Contains(columns, names[0])
	}
	for _, r := range b.level.seen {
		columns := make([]string, len(r.columns))
		for i, c := range r.columns {
			columns[i] = c.name
		}
		if offers(r.name, columns) {
			return true
		}
	}
	var laterOffers func(node *pg.Node) bool
	laterOffers = func(node *pg.Node) bool {
		if n := node.GetJoinExpr(); n != nil {
			return laterOffers(n.Larg) || laterOffers(n.Rarg)
		}
		return offers(b.preview(node, names[0]))
	}
	return slices.ContainsFunc(later, laterOffers)
}

// preview returns the name and columns that an item of FROM will have. A star
// in a subquery is taken to have the wanted column.
func (b *binder) preview(node *pg.Node, wanted string) (name string, columns []string) {
	var alias *pg.Alias
	var query *pg.SelectStmt
	if n := node.GetRangeSubselect(); n != nil {
		alias, query = n.Alias, n.Subquery.GetSelectStmt()
	} else if n := node.GetRangeVar(); n != nil {
		name, alias = n.Relname, n.Alias
		if cte := b.findCommonTable(name); cte != nil && n.Schemaname == "" {
			columns = cte.names
		} else if b.views.pinned == nil {
			columns = columnNames(b.lookupRelation(n.Schemaname, name))
		} else if source := b.pinnedSource(catalog.Relations, n.Schemaname, name); source != nil {
			columns = source.Columns
		}
	}
	if query != nil {
		columns = resultNames(query)
		if slices.ContainsFunc(query.TargetList, func(n *pg.Node) bool { return isStar(n.GetResTarget().Val.GetColumnRef().GetFields()) }) {
			columns = append(columns, wanted)
		}
	}
	if alias != nil {
		name = alias.Aliasname
		columns = append(identifiers(alias.Colnames), columns[min(len(alias.Colnames), len(columns)):]...)
	}
	return name, columns
}

// impliedTable brings in the table of a search that has none beside it.
func (b *binder) impliedTable(ref *pg.ColumnRef) *relation {
	names, at := identifiers(ref.Fields), ref.Location
	if len(names) > 1 {
		schema, name := b.splitName(names[:len(names)-1], at)
		return b.namedRelation(&pg.RangeVar{Schemaname: schema, Relname: name, Location: at})
	}
	tables, written := b.tablesWithColumn(names[0])
	switch len(tables) {
	case 0:
		panic(b.errorAt(at, sqlerr.UndefinedColumn, "column %q does not exist", names[0]))
	case 1:
		b.recordSource("", written[0], tables[0])
		if b.views.pinned == nil {
			if b.query.Implied == nil {
				b.query.Implied = map[string]types.OID{}
			}
			b.query.Implied[names[0]] = tables[0].OID
		}
		return b.objectRelation(tables[0], &pg.RangeVar{Relname: written[0], Location: at})
	}
	panic(b.errorAt(at, sqlerr.AmbiguousColumn, "column reference %q is ambiguous", names[0]).
		detail("It is a column of the tables %s.", strings.Join(written, ", ")).
		hint("Name the table, as in %s.%s.", written[0], names[0]))
}

// tablesWithColumn returns the tables on the search path that have a column, and
// their names. In a view, both are as they were when it was created.
func (b *binder) tablesWithColumn(column string) (tables []*catalog.Table, names []string) {
	if view := b.views.pinned; view != nil {
		for _, source := range view.Sources {
			table := catalog.Get[*catalog.Table](b.env.Catalog, source.OID)
			if table != nil && source.Schema == "" && slices.Contains(source.Columns, column) {
				tables, names = append(tables, table), append(names, source.Name)
			}
		}
		return tables, names
	}
	if table := catalog.Get[*catalog.Table](b.env.Catalog, b.env.Implied[column]); table != nil && table.ColumnNamed(column) != nil {
		return []*catalog.Table{table}, []string{table.Name}
	}
	for _, schema := range b.env.FullPath() {
		for object := range b.env.Catalog.Children(catalog.Relations, schema) {
			if table, ok := object.(*catalog.Table); ok && table.ColumnNamed(column) != nil && !slices.Contains(tables, table) {
				tables, names = append(tables, table), append(names, table.Name)
			}
		}
	}
	return tables, names
}

// searchArguments completes the current level's search.
func (b *binder) searchArguments(s *search) {
	var searched *relation
	s.node.Call, searched = b.searchCall(s.written, s.kind)
	if b.levelOf(searched) != b.level {
		panic(b.errorAt(s.written.Location, sqlerr.FeatureNotSupported, "%s cannot search a table of an enclosing query", s.kind.kind))
	}
	if searched.nullable {
		panic(b.errorAt(s.written.Location, sqlerr.FeatureNotSupported, "%s cannot search the nullable side of an outer join", s.kind.kind).
			hint("Search in a subquery, and join its result."))
	}
	s.node.Row = searched.source.rowID()
}

// joinStep joins one more item to those before it.
type joinStep struct {
	item *fromItem
	kind bound.JoinKind
	on   *expr.Expr
}

// flatten lists a FROM as steps, and the conditions of its inner joins.
func (f *fromItem) flatten() (steps []joinStep, conditions []*expr.Expr) {
	if f.relation != nil || f.kind == bound.FullJoin {
		return []joinStep{{item: f}}, nil
	}
	steps, conditions = f.left.flatten()
	if f.kind == bound.LeftJoin {
		return append(steps, joinStep{f.right, bound.LeftJoin, f.on}), conditions
	}
	rightSteps, rightConditions := f.right.flatten()
	return append(steps, rightSteps...), slices.Concat(conditions, rightConditions, f.on.Conjuncts())
}

func (s joinStep) after(left bound.Node) bound.Node {
	if left == nil && s.kind == bound.InnerJoin {
		return s.item.build()
	} else if left == nil {
		left = oneRow()
	}
	return &bound.Join{Kind: s.kind, Left: left, Right: s.item.build(), On: s.on}
}

// placeSearch builds a FROM and WHERE around the search: whatever depends on the
// search's own columns comes after the ranking, and all else before it.
func (b *binder) placeSearch(from *fromItem, where *expr.Expr) bound.Node {
	s := b.level.search
	steps, conditions := from.flatten()
	ranked := map[*relation]bool{s.relation: true}
	isRanked := func(read *expr.Expr) bool { return ranked[b.columns[read.ID].relation] }
	var input bound.Node
	var lateSteps []joinStep
	for _, step := range steps {
		if step.item.relation == s.relation {
			s.node.KeepMisses = step.kind == bound.LeftJoin
			if step.on != nil && !expr.Equal(step.on, boolean(true)) {
				panic(b.unsupported(b.locate(step.on), "LEFT JOIN of a search function on a condition other than true"))
			}
			continue
		}
		late := b.readsAny(step.on, isRanked)
		step.item.walk(func(f *fromItem) {
			if f.relation == s.relation {
				panic(b.unsupported(s.written.Location, "a search function inside an outer join").
					hint("Use LEFT JOIN %s(...) ON true to keep the rows that it misses.", s.kind.kind))
			}
			late = late || b.readsAny(f.on, isRanked) || slices.ContainsFunc(f.reads, isRanked)
		})
		if !late {
			input = step.after(input)
			continue
		}
		lateSteps = append(lateSteps, step)
		step.item.walk(func(f *fromItem) { ranked[f.relation] = f.relation != nil })
	}
	var before, after []*expr.Expr
	for _, condition := range append(conditions, where.Conjuncts()...) {
		if b.readsAny(condition, isRanked) {
			after = append(after, condition)
		} else {
			before = append(before, condition)
		}
	}
	if input == nil || expr.IndexOf(input.Columns(), s.node.Row) < 0 {
		panic(b.errorAt(s.written.Location, sqlerr.InvalidColumnReference, "%s cannot search rows that depend on its own result", s.kind.kind))
	}
	s.node.Input = filter(input, before)

	var node bound.Node = s.node
	for _, step := range lateSteps {
		node = step.after(node)
	}
	if node = filter(node, after); len(lateSteps) == 0 {
		return node
	}
	// A join may lose the order of the ranking.
	return &bound.Sort{Input: node, Keys: []bound.SortKey{{Expr: s.rank.Ref()}}}
}
