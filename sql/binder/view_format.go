package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/parser"
	"dowse/sql/syscat"
	"dowse/sql/types"
)

// respelling holds what the names in a view's query turned out to mean, by the
// location at which each was written.
type respelling struct {
	view *catalog.View
	// relations include the table that a search's first column brought in.
	relations map[int32]catalog.Object
	types     map[int32]*types.Type
	literals  map[int32]string
	extension map[int32]bool // for pgvector's functions and operators
	// columns are the references of a policy's condition to its own table.
	columns map[int32][]string
}

// respelt returns where to note meanings, if the view being bound is being formatted.
func (b *binder) respelt() *respelling {
	if b.respelling != nil && b.respelling.view == b.views.pinned {
		return b.respelling
	}
	return nil
}

// FormatView returns a query that means under env what a view does, whatever has
// been renamed or added since it was created, with the view's column names.
func FormatView(view *catalog.View, env Env) (text string, err error) {
	b := newFormatter(view, env)
	err = outside(func() {
		names, tree := b.pinnedQuery(view, nil).names, b.storedQuery(view.SQL)
		parser.Walk(tree, b.respell)
		text = b.format(withColumnNames(tree, names, view))
	})
	return text, err
}

// FormatCondition returns what a policy's condition means under env, whatever has
// been renamed since: as a stored expression if it can be one, and else as text.
func FormatCondition(table *catalog.Table, c *catalog.Condition, env Env) (stored *expr.Expr, text string, err error) {
	view := c.AsView()
	b := newFormatter(view, env)
	var tree *pg.Node
	noteColumns := func(parsed *pg.Node, r *relation) {
		tree = parsed
		for _, l := range b.located {
			if info := &b.columns[max(l.expr.ID, 0)]; l.expr.Kind == expr.Column && info.relation == r {
				b.respelling.columns[l.at] = []string{table.Name, table.Column(info.number).Name}
			}
		}
	}
	err = outside(func() {
		row := b.tableColumns(&relation{}, table)
		if stored = b.byNumber(b.policyCondition(table, row, c, view, noteColumns), row); stored == nil {
			parser.Walk(tree, b.respell)
			text = "(" + strings.TrimPrefix(b.format(tree), "SELECT ") + ")"
		}
	})
	return stored, text, err
}

// newFormatter returns a binder that notes what the names in a view mean.
func newFormatter(view *catalog.View, env Env) *binder {
	b := newBinder(parser.Statement{}, env)
	b.respelling = &respelling{view, map[int32]catalog.Object{}, map[int32]*types.Type{}, map[int32]string{}, map[int32]bool{}, map[int32][]string{}}
	return b
}

func (b *binder) respell(message proto.Message) {
	r := b.respelling
	switch n := message.(type) {
	case *pg.Node:
		if name := n.GetRangeVar(); name != nil && r.relations[name.Location] != nil {
			n.Node = b.respellRelation(name, r.relations[name.Location]).Node
		}
	case *pg.ColumnRef:
		if table := r.relations[n.Location]; table != nil {
			n.Fields = []*pg.Node{pg.MakeStrNode(b.schemaName(table)), pg.MakeStrNode(table.Head().Name), n.Fields[len(n.Fields)-1]}
		} else if name := r.columns[n.Location]; name != nil && !isStar(n.Fields) {
			n.Fields = []*pg.Node{pg.MakeStrNode(name[0]), pg.MakeStrNode(name[1])}
		}
	case *pg.TypeName:
		if t := r.types[n.Location]; t != nil && t.OID < types.FirstUserOID {
			n.Names = b.inExtension(n.Names)
		} else if t != nil {
			n.Names = []*pg.Node{pg.MakeStrNode(b.schemaName(b.env.Catalog.Object(t.Base().OID))), pg.MakeStrNode(t.Name)}
		}
	case *pg.FuncCall:
		if r.extension[n.Location] {
			n.Funcname = b.inExtension(n.Funcname)
		}
	case *pg.A_Expr:
		if r.extension[n.Location] && n.Kind == pg.A_Expr_Kind_AEXPR_OP {
			n.Name = b.inExtension(n.Name)
		}
	case *pg.A_Const:
		if text, ok := r.literals[n.Location]; ok && n.GetSval() != nil {
			n.GetSval().Sval = text
		}
	}
}

// noteRoutine notes the function or operator chosen at a location.
func (b *binder) noteRoutine(fn *function.Func, at int32) {
	if r := b.respelt(); r != nil {
		r.extension[at] = syscat.IsExtensionRoutine(fn)
	}
}

// inExtension qualifies a name of pgvector's, as Postgres would need it under the search path.
func (b *binder) inExtension(name []*pg.Node) []*pg.Node {
	if public := b.lookupSchema("public"); len(name) == 1 && public != nil && !slices.Contains(b.env.SearchPath, public.OID) {
		return []*pg.Node{pg.MakeStrNode(public.Name), name[0]}
	}
	return name
}

func (b *binder) schemaName(object catalog.Object) string {
	return syscat.Object(b.env.Catalog, object.Head().Parent).Head().Name
}

// respellRelation returns an item of FROM that reads an object under the name
// and with the columns that the view knows it by.
func (b *binder) respellRelation(written *pg.RangeVar, object catalog.Object) *pg.Node {
	current := &pg.RangeVar{Relname: object.Head().Name, Inh: written.Inh, Relpersistence: written.Relpersistence, Alias: written.Alias}
	if written.Schemaname != "" || !b.isNamed(object, "", current.Relname) || written.Relname != current.Relname {
		current.Schemaname = b.schemaName(object)
	}
	item := &pg.Node{Node: &pg.Node_RangeVar{RangeVar: current}}
	alias := cmp.Or(written.Alias, &pg.Alias{Aliasname: written.Relname})
	view := b.respelling.view
	i := slices.IndexFunc(view.Sources, func(s catalog.ViewSource) bool { return s.OID == object.Head().OID })
	if i < 0 || !columnsMatter(view, &view.Sources[i], columnNames(object), alias) {
		if current.Relname != written.Relname {
			current.Alias = alias
		}
		return item
	}
	current.Alias = nil
	var targets []*pg.Node
	now := columnNames(object)
	for i, name := range view.Sources[i].Columns {
		value := &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true}}}
		if now[i] != "" {
			value = columnNode(now[i], nowhere)
		}
		if name == now[i] && name != "" {
			targets = append(targets, pg.MakeResTargetNodeWithVal(value, nowhere))
		} else if name != "" {
			targets = append(targets, pg.MakeResTargetNodeWithNameAndVal(name, value, nowhere))
		}
	}
	return subselect(selectNode(targets, item), alias)
}

// columnsMatter reports whether a view's query could mean something else with the
// columns that a source has now.
func columnsMatter(view *catalog.View, source *catalog.ViewSource, now []string, alias *pg.Alias) bool {
	if slices.Equal(source.Columns, now) {
		return false
	}
	words := strings.FieldsFunc(view.SQL, func(r rune) bool { return strings.ContainsRune(" ,.()[]:\"", r) })
	// A star or a whole row reads every column, and so would read a new one.
	readsAll := len(source.Used) == len(slices.DeleteFunc(slices.Clone(source.Columns), func(name string) bool { return name == "" }))
	if readsAll || len(alias.Colnames) > 0 || slices.Contains(words, "NATURAL") {
		return true
	}
	for i, name := range now {
		changed := i >= len(source.Columns) || source.Columns[i] != name
		if changed && (slices.Contains(source.Used, catalog.ColumnNumber(i+1)) || slices.Contains(words, name)) {
			return true
		}
	}
	return false
}

func subselect(query *pg.Node, alias *pg.Alias) *pg.Node {
	return &pg.Node{Node: &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Subquery: query, Alias: alias}}}
}

// withColumnNames returns a query, whose columns have the given names, with the view's.
func withColumnNames(query *pg.Node, names []string, view *catalog.View) *pg.Node {
	wanted := columnNames(view)
	if slices.Equal(names, wanted) {
		return query
	}
	// Only a select list that no other clause can refer to is renamed in place.
	n := query.GetSelectStmt()
	hasStar := slices.ContainsFunc(n.TargetList, func(item *pg.Node) bool {
		value := item.GetResTarget().Val
		return isStar(value.GetColumnRef().GetFields()) || isStar(value.GetAIndirection().GetIndirection())
	})
	if len(n.TargetList) > 0 && !hasStar && n.SortClause == nil && n.GroupClause == nil && n.DistinctClause == nil {
		for i, item := range n.TargetList {
			if names[i] != wanted[i] {
				item.GetResTarget().Name = wanted[i]
			}
		}
		return query
	}
	alias := &pg.Alias{Aliasname: view.Name}
	for _, name := range wanted {
		alias.Colnames = append(alias.Colnames, pg.MakeStrNode(name))
	}
	star := pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode([]*pg.Node{pg.MakeAStarNode()}, nowhere), nowhere)
	return selectNode([]*pg.Node{star}, subselect(query, alias))
}
