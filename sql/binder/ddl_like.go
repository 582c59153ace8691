package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
)

// likeOptions are what LIKE copies, by the parser's bits.
type likeOptions uint32

const (
	likeComments likeOptions = 1 << iota
	_                        // compression
	likeConstraints
	likeDefaults
	likeGenerated
	likeIdentity
	likeIndexes
)

// likeness copies parts of a table or a view into a new table.
type likeness struct {
	*tableDefiner
	options likeOptions
	source  []catalog.Column
}

func (t *tableDefiner) like(n *pg.TableLikeClause) {
	source := t.relationNamed(n.Relation)
	if kind := catalog.KindOf(source); kind != "table" && kind != "view" {
		panic(t.errorAt(n.Relation.Location, sqlerr.WrongObjectType, `relation "%s" is invalid in LIKE clause`, source.Head().Name))
	}
	t.must(t.invoker().Need(source, catalog.Select))
	l := likeness{t, likeOptions(n.Options), catalog.ColumnsOf(source)}
	for _, c := range l.source {
		if !c.Dropped {
			l.addColumn(catalog.Column{Name: c.Name, Type: c.Type, Modifier: c.Modifier, NotNull: c.NotNull, Comment: l.commentFrom(c.Comment)})
		}
	}
	for _, c := range l.source {
		l.copyValue(source, c)
	}
	table, ok := source.(*catalog.Table)
	if ok && l.has(likeConstraints) {
		for _, check := range table.Checks {
			l.do(checkPass, &bound.AddCheck{Name: check.Name, Comment: l.commentFrom(check.Comment), Condition: ready(l.renumber(check.Condition))})
		}
	}
	if ok && l.has(likeIndexes) {
		for _, index := range t.Catalog.Indexes(table.OID) {
			l.copyIndex(index)
		}
	}
}

// ready returns a part that is bound already.
func ready[T any](part T) bound.Late[T] {
	return func(*catalog.Catalog, *catalog.Table) (T, error) { return part, nil }
}

func (l likeness) has(option likeOptions) bool { return l.options&option != 0 }

func (l likeness) commentFrom(comment string) string {
	if l.has(likeComments) {
		return comment
	}
	return ""
}

// copyValue copies a column's identity, default, embedding or generation expression.
func (l likeness) copyValue(source catalog.Object, c catalog.Column) {
	switch {
	case c.Identity != catalog.NoIdentity && l.has(likeIdentity):
		s := l.Catalog.IdentitySequence(source.(*catalog.Table), c.Number)
		number := func(value *int64) bound.SequenceNumber { return bound.SequenceNumber{Named: true, Value: value} }
		l.do(valuePass, &bound.AddSequence{Column: c.Name, Identity: c.Identity, Options: bound.SequenceOptions{
			Start: number(&s.Start), Increment: number(&s.Increment), Min: number(&s.Min), Max: number(&s.Max), Cache: number(&s.Cache), Cycle: &s.Cycle,
		}})
	case c.Identity == catalog.NoIdentity && c.Default != nil && l.has(likeDefaults):
		l.do(valuePass, &bound.SetDefault{Column: c.Name, Value: ready(c.Default)})
	case c.Embedding != nil && l.has(likeGenerated):
		l.do(lastPass, &bound.SetEmbedding{Column: c.Name, Model: c.Embedding.Model, From: l.source[c.Embedding.From-1].Name})
	case c.Generated != nil && l.has(likeGenerated):
		l.do(valuePass, &bound.SetGenerated{Column: c.Name, Value: ready(l.renumber(c.Generated))})
	}
}

func (l likeness) copyIndex(source *catalog.Index) {
	index := catalog.Copy(source)
	index.Comment, index.ConstraintComment = l.commentFrom(source.Comment), l.commentFrom(source.ConstraintComment)
	index.Predicate, index.Included = l.renumber(source.Predicate), nil
	action := &bound.AddIndex{Index: ready(index)}
	for i, key := range source.Keys {
		word := "expr"
		if key.Column() != 0 {
			word = l.source[key.Column()-1].Name
		} else if key.Expr.Func != nil && key.Expr.Func.Syntax == function.CallSyntax {
			word = key.Expr.Func.Name
		}
		index.Keys[i].Expr, action.Words = l.renumber(key.Expr), appendIndexWord(action.Words, word)
	}
	for _, number := range source.Included {
		index.Included, action.Words = append(index.Included, l.number(number)), appendIndexWord(action.Words, l.source[number-1].Name)
	}
	l.do(indexPass, action)
}

// number returns the number of a source column's copy.
func (l likeness) number(source catalog.ColumnNumber) catalog.ColumnNumber {
	return catalog.ColumnNumber(slices.Index(l.columns, l.source[source-1].Name) + 1)
}

func (l likeness) renumber(stored *expr.Expr) *expr.Expr {
	return stored.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.ID <= 0 {
			return e
		}
		return expr.Output{ID: expr.ColumnID(l.number(catalog.ColumnNumber(e.ID))), Type: e.Type}.Ref()
	})
}
