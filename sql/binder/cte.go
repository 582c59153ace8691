package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/expr"
	"dowse/sql/sqlerr"
)

// commonTable is a query of a WITH clause.
type commonTable struct {
	def   *pg.CommonTableExpr
	level *level
	state commonState
	// id and rows are what a reference reads: in the recursive term, the working
	// table with the seed's columns.
	id    bound.TableID
	names []string
	rows  *rowSet
	// selfReads counts the references in the recursive term.
	selfReads int
	readAt    int32 // where the last reference is
}

type commonState uint8

const (
	unbound commonState = iota
	bindingPlain
	bindingSeed
	bindingStep
	finished
)

// withClause binds a WITH clause into the current level.
func (b *binder) withClause(n *pg.WithClause) {
	if n == nil {
		return
	}
	l := b.level
	l.with = &bound.With{}
	for _, node := range n.Ctes {
		cte := &commonTable{def: node.GetCommonTableExpr(), level: l}
		if slices.ContainsFunc(l.commonTables, func(c *commonTable) bool { return c.def.Ctename == cte.def.Ctename }) {
			panic(b.errorAt(cte.def.Location, sqlerr.DuplicateAlias, "WITH query name %q specified more than once", cte.def.Ctename))
		}
		if !n.Recursive {
			b.bindCommonTable(cte, false)
		}
		l.commonTables = append(l.commonTables, cte)
	}
	// Under RECURSIVE, a query may name a later one, which is then bound first.
	for _, cte := range l.commonTables {
		if cte.state == unbound {
			b.bindCommonTable(cte, true)
		}
	}
}

// underWith puts the current level's WITH clause around its rows.
func (b *binder) underWith(rows *rowSet) *rowSet {
	if with := b.level.with; with != nil {
		with.Body, rows.node, rows.source = rows.node, with, nil
	}
	return rows
}

func (b *binder) newTableID() bound.TableID {
	b.lastTable++
	return b.lastTable
}

func (b *binder) bindCommonTable(cte *commonTable, recursive bool) {
	def := cte.def
	if def.SearchClause != nil || def.CycleClause != nil {
		panic(b.unsupported(def.Location, "a SEARCH or CYCLE clause"))
	}
	query := def.Ctequery.GetSelectStmt()
	if query == nil && (cte.level.parent != nil || b.views.recording != nil) {
		panic(b.errorAt(def.Location, sqlerr.FeatureNotSupported, "WITH clause containing a data-modifying statement must be at the top level"))
	}
	defer b.moveTo(cte.level)()
	volatileCalls := b.volatileCalls
	if recursive && query.GetOp() == pg.SetOperation_SETOP_UNION {
		cte.rows = b.recursiveUnion(cte, query)
	} else {
		cte.state = bindingPlain
		_, cte.rows = b.anyQuery(def.Ctequery)
	}
	cte.state, cte.id, cte.names = finished, b.newTableID(), b.commonNames(def, cte.rows)
	cte.level.with.Tables = append(cte.level.with.Tables, bound.CommonTable{
		ID: cte.id, Name: def.Ctename, Query: cte.rows.node,
		Materialized: def.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways || query == nil || b.volatileCalls > volatileCalls,
	})
}

func (b *binder) commonNames(def *pg.CommonTableExpr, rows *rowSet) []string {
	names := identifiers(def.Aliascolnames)
	if len(names) > len(rows.names) {
		panic(b.errorAt(def.Location, sqlerr.InvalidColumnReference, "WITH query %q has %d columns available but %d columns specified",
			def.Ctename, len(rows.names), len(names)))
	}
	return append(names, rows.names[len(names):]...)
}

// recursiveUnion binds a UNION whose right side may read the table that it defines.
func (b *binder) recursiveUnion(cte *commonTable, n *pg.SelectStmt) *rowSet {
	b.enter()
	defer b.leave()
	if n.LockingClause != nil {
		panic(b.unsupported(nowhere, "FOR UPDATE/SHARE in a recursive query"))
	}
	cte.state = bindingSeed
	b.withClause(n.WithClause)
	seed := b.openQuery(n.Larg, nil)
	cte.state, cte.id, cte.rows, cte.names = bindingStep, b.newTableID(), seed, b.commonNames(cte.def, seed)
	step := b.openQuery(n.Rarg, nil)
	if cte.selfReads == 0 {
		return b.underWith(b.arrange(n, b.setOperation(n, seed, step)))
	}
	if n.SortClause != nil || n.LimitCount != nil || n.LimitOffset != nil {
		panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, "ORDER BY, LIMIT or OFFSET in a recursive query is not implemented"))
	}
	b.checkStep(cte, step.node)
	seeds := seed.columnExprs()
	rows := b.setOperation(n, seed, step)
	union := rows.node.(*bound.SetOp)
	for i, output := range union.Outputs {
		if seeds[i].Type.OID != output.Type.OID {
			panic(b.errorAt(b.locate(seeds[i]), sqlerr.DatatypeMismatch,
				"recursive query %q column %d has type %s in non-recursive term but type %s overall",
				cte.def.Ctename, i+1, seeds[i].Type.Display, output.Type.Display).
				hint("Cast the output of the non-recursive term to the correct type."))
		}
	}
	rows.node = &bound.Recursive{Working: cte.id, All: n.All, Seed: union.Left, Step: union.Right, Outputs: union.Outputs}
	return b.underWith(rows)
}

func (b *binder) findCommonTable(name string) *commonTable {
	for l := b.level; l != nil; l = l.parent {
		for _, cte := range l.commonTables {
			if cte.def.Ctename == name {
				return cte
			}
		}
	}
	return nil
}

func (b *binder) readCommonTable(cte *commonTable, name *pg.RangeVar) *relation {
	cte.readAt = name.Location
	switch cte.state {
	case unbound:
		b.bindCommonTable(cte, true)
	case bindingPlain:
		panic(b.errorAt(cte.def.Location, sqlerr.InvalidRecursion,
			"recursive query %q does not have the form non-recursive-term UNION [ALL] recursive-term", name.Relname))
	case bindingSeed:
		panic(b.badRecursion(cte, "within its non-recursive term"))
	case bindingStep:
		b.readWorkingTable(cte)
	}
	if cte.rows.silent {
		panic(b.errorAt(name.Location, sqlerr.FeatureNotSupported, "WITH query %q does not have a RETURNING clause", name.Relname))
	}
	r := b.newRelation(name.Relname, name.Alias)
	scan := &bound.CommonScan{Table: cte.id, Name: name.Relname}
	for i, source := range cte.rows.node.Columns() {
		output := b.newColumn(r.name+"."+cte.names[i], source.Type)
		b.addColumn(r, cte.names[i], output)
		info, from := &b.columns[output.ID], &b.columns[source.ID]
		info.modifier, info.table, info.number, info.origin = from.modifier, from.table, from.number, source.Ref()
		scan.Outputs = append(scan.Outputs, output)
	}
	r.node = scan
	b.renameColumns(r, name.Alias)
	return r
}

func (b *binder) readWorkingTable(cte *commonTable) {
	if cte.selfReads++; cte.selfReads > 1 {
		panic(b.badRecursion(cte, "more than once"))
	}
	b.level.recursive = true
	b.convertColumns(cte.rows, func(_ int, e *expr.Expr) *expr.Expr { return b.known(e) })
}

// checkStep refuses a working table where more rows in it could mean fewer in the
// result, since the recursion might then never end.
func (b *binder) checkStep(cte *commonTable, step bound.Node) {
	refuse := func(where string, sides ...bound.Node) {
		for _, side := range sides {
			bound.Walk(side, func(n bound.Node) {
				if scan, ok := n.(*bound.CommonScan); ok && scan.Table == cte.id {
					panic(b.badRecursion(cte, "within "+where))
				}
			}, nil)
		}
	}
	bound.Walk(step, func(node bound.Node) {
		switch n := node.(type) {
		case *bound.Join:
			switch n.Kind {
			case bound.FullJoin:
				refuse("an outer join", n.Left, n.Right)
			case bound.LeftJoin:
				refuse("an outer join", n.Right)
			}
		case *bound.SetOp:
			if name := setNames[n.Kind]; n.All && n.Kind != bound.Union {
				refuse(name, n.Left, n.Right)
			} else if n.Kind == bound.Except {
				refuse(name, n.Right)
			}
		}
	}, func(e *expr.Expr) {
		if e.Query != nil {
			refuse("a subquery", e.Query.(bound.Node))
		}
	})
}

func (b *binder) badRecursion(cte *commonTable, where string) failure {
	return b.errorAt(cte.readAt, sqlerr.InvalidRecursion, "recursive reference to query %q must not appear %s", cte.def.Ctename, where)
}
