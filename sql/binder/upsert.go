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

func (b *binder) onConflict(table *catalog.Table, name *pg.RangeVar, n *pg.OnConflictClause) *bound.OnConflict {
	conflict := &bound.OnConflict{Arbiters: b.arbiters(table, name, n.Infer)}
	if n.Infer != nil {
		b.needArbiters(table, conflict.Arbiters)
	}
	if n.Action == pg.OnConflictAction_ONCONFLICT_NOTHING {
		return conflict
	}
	if n.Infer == nil {
		panic(b.errorAt(n.Location, sqlerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			hint("For example, ON CONFLICT (column_name)."))
	}
	var existing, excluded *relation
	existing, conflict.Existing = b.tableRow(table, name)
	excluded, conflict.Excluded = b.tableRow(table, &pg.RangeVar{Alias: &pg.Alias{Aliasname: "excluded"}})
	b.level.visible = []*relation{existing, excluded}
	conflict.Updates, conflict.Set = true, b.assignments(existing, n.TargetList)
	conflict.Where = b.conditionIn(plainClause("WHERE"), "WHERE", n.WhereClause)
	return conflict
}

// arbiters returns the unique indexes that ON CONFLICT names or describes.
func (b *binder) arbiters(table *catalog.Table, name *pg.RangeVar, n *pg.InferClause) []*catalog.Index {
	unique := slices.DeleteFunc(b.env.Catalog.Indexes(table.OID), func(index *catalog.Index) bool { return !index.Unique })
	if n == nil {
		return unique
	}
	if n.Conname != "" {
		return b.constraintArbiter(table, unique, n.Conname)
	}
	stored := func(c clause, node *pg.Node) *expr.Expr {
		return b.overTable(table, relationName(name), func() *expr.Expr { return b.known(b.exprIn(c, node)) })
	}
	keys := make([]*expr.Expr, len(n.IndexElems))
	for i, node := range n.IndexElems {
		keys[i] = stored(indexClause, b.inferenceElement(node.GetIndexElem(), n.Location)).Uncast()
		b.checkCollation(keys[i].Type, node.GetIndexElem().Collation, n.Location)
	}
	var conditions []*expr.Expr
	if n.WhereClause != nil {
		conditions = plainConjuncts(stored(predicateClause, n.WhereClause))
	}
	unique = slices.DeleteFunc(unique, func(index *catalog.Index) bool {
		indexed := make([]*expr.Expr, len(index.Keys))
		for i, key := range index.Keys {
			indexed[i] = key.Expr.Uncast()
		}
		return !containsAll(keys, indexed) || !containsAll(indexed, keys) || !containsAll(conditions, plainConjuncts(index.Predicate))
	})
	if len(unique) == 0 {
		panic(b.errorAt(nowhere, sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
	}
	return unique
}

// plainConjuncts returns a predicate's conditions, with x = true written as x.
func plainConjuncts(predicate *expr.Expr) []*expr.Expr {
	return predicate.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.Kind != expr.Call || e.Func != function.Compare(function.Equal, types.Bool) {
			return e
		} else if expr.Equal(e.Args[1], boolean(true)) {
			return e.Args[0]
		} else if expr.Equal(e.Args[1], boolean(false)) {
			return expr.Negate(e.Args[0])
		}
		return e
	}).Conjuncts()
}

func containsAll(exprs, wanted []*expr.Expr) bool {
	return !slices.ContainsFunc(wanted, func(e *expr.Expr) bool { return indexOfExpr(exprs, e) < 0 })
}

// inferenceElement returns the expression of a key that ON CONFLICT lists.
func (b *binder) inferenceElement(n *pg.IndexElem, at int32) *pg.Node {
	switch {
	case n.Ordering != pg.SortByDir_SORTBY_DEFAULT:
		panic(b.errorAt(at, sqlerr.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause"))
	case n.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT:
		panic(b.errorAt(at, sqlerr.InvalidColumnReference, "NULLS FIRST/LAST is not allowed in ON CONFLICT clause"))
	case n.Opclass != nil:
		panic(b.unsupported(at, "an operator class in ON CONFLICT"))
	}
	if n.Expr != nil {
		return n.Expr
	}
	return columnNode(n.Name, at)
}

func (b *binder) constraintArbiter(table *catalog.Table, unique []*catalog.Index, name string) []*catalog.Index {
	for i, index := range unique {
		if index.Name == name && index.Constraint != catalog.NoConstraint {
			return unique[i : i+1]
		}
	}
	if table.CheckNamed(name) != nil || table.ForeignKeyNamed(name) != nil {
		panic(b.errorAt(nowhere, sqlerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index"))
	}
	panic(b.errorAt(nowhere, sqlerr.UndefinedObject, "constraint %q for table %q does not exist", name, table.Name))
}
