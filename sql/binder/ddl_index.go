package binder

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/expr"
	"dowse/sql/function"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// maxIndexColumns is Postgres's limit too.
const maxIndexColumns = 32

const noSuchColumn = `column "%s" does not exist`

func (d *definer) createIndex(n *pg.IndexStmt) {
	d.Command = "CREATE INDEX"
	if n.Concurrent {
		d.StandAlone = "CREATE INDEX CONCURRENTLY"
	}
	d.checkTablespace(n.TableSpace)
	table, ok := d.definedRelation(n.Relation).(*catalog.Table)
	if !ok {
		panic(d.errorAt(nowhere, sqlerr.WrongObjectType, `cannot create index on relation "%s"`, n.Relation.Relname))
	}
	method, options := d.indexMethod(n)
	action := &bound.AddIndex{Name: n.Idxname, IfNotExists: n.IfNotExists}
	for _, element := range slices.Concat(n.IndexParams, n.IndexIncludingParams) {
		action.Words = appendIndexWord(action.Words, indexWord(element.GetIndexElem()))
	}
	action.Index = late(d.binder, func(b *binder, table *catalog.Table) *catalog.Index {
		index := &catalog.Index{Method: method, Options: options, Unique: n.Unique, NullsNotDistinct: n.NullsNotDistinct}
		b.indexColumns(index, table, n)
		// Unlike hnsw, ivfflat has a default class, which dumps leave out.
		if key := &index.Keys[0]; n.AccessMethod == "ivfflat" && key.OpClass == "" && key.Expr.Type == types.Vector {
			key.OpClass = "vector_l2_ops"
		}
		return index
	})
	// A search index takes in the commits that come while it is built.
	mode := lock.ShareUpdateExclusive
	if method == catalog.BTree {
		mode = lock.Share
	}
	d.add(&bound.AlterTable{Table: table, Lock: mode, Actions: []bound.Action{action}})
}

// maxLists is the limit that pgvector sets on an ivfflat index.
const maxLists = 32768

// indexMethod returns the method that serves the one named, and its options.
func (d *definer) indexMethod(n *pg.IndexStmt) (catalog.Method, []catalog.Option) {
	options := d.optionList(n.Options)
	switch method := catalog.Method(n.AccessMethod); method {
	case catalog.BTree, catalog.BM25, catalog.HNSW, catalog.GIN:
		return method, options
	case "ivfflat":
		d.notice("building an hnsw index in place of ivfflat; it needs no lists or probes")
		return catalog.HNSW, slices.DeleteFunc(options, func(o catalog.Option) bool {
			if o.Name != "lists" {
				return false
			}
			if lists, err := strconv.Atoi(o.Value); err != nil || lists < 1 || lists > maxLists {
				panic(d.errorAt(nowhere, sqlerr.InvalidParameterValue, `value %s out of bounds for option "lists"`, o.Value))
			}
			return true
		})
	case "hash":
		if n.Unique {
			panic(d.errorAt(nowhere, sqlerr.FeatureNotSupported, `access method "hash" does not support unique indexes`))
		}
		d.notice("building a btree index in place of hash")
		return catalog.BTree, options
	case "gist", "spgist", "brin":
		panic(d.unsupported(nowhere, `access method "%s"`, method).hint("Use btree, gin, bm25 or hnsw."))
	}
	panic(d.errorAt(nowhere, sqlerr.UndefinedObject, `access method "%s" does not exist`, n.AccessMethod))
}

// indexWord returns what stands for a key in an index's generated name.
func indexWord(n *pg.IndexElem) string {
	if n.Expr == nil {
		return n.Name
	}
	if name, _ := nameOf(n.Expr); name != "" {
		return name
	}
	return "expr"
}

// appendIndexWord appends a word, with a number if it is there already.
func appendIndexWord(words []string, word string) []string {
	numbered := word
	for i := 1; slices.Contains(words, numbered); i++ {
		numbered = word + strconv.Itoa(i)
	}
	return append(words, numbered)
}

// indexColumns sets an index's keys, included columns and predicate.
func (b *binder) indexColumns(index *catalog.Index, table *catalog.Table, n *pg.IndexStmt) {
	if n.WhereClause != nil {
		index.Predicate = b.asCondition("WHERE", b.tableExpr(table, predicateClause, n.WhereClause))
		b.checkImmutable(index.Predicate, "index predicate")
	}
	for _, element := range n.IndexParams {
		index.Keys = append(index.Keys, b.indexKey(table, element.GetIndexElem()))
	}
	for _, element := range n.IndexIncludingParams {
		if index.Method != catalog.BTree {
			panic(b.errorAt(nowhere, sqlerr.FeatureNotSupported, `access method "%s" does not support included columns`, index.Method))
		}
		included := element.GetIndexElem()
		b.refuse(included.Expr != nil, nowhere, "an expression in INCLUDE")
		if included.Collation != nil || included.Opclass != nil ||
			included.Ordering != pg.SortByDir_SORTBY_DEFAULT || included.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
			panic(b.errorAt(nowhere, sqlerr.InvalidObjectDefinition, "including column does not support a collation, an operator class or an order"))
		}
		index.Included = append(index.Included, b.columnNumbers(table, []string{included.Name}, nowhere, noSuchColumn)...)
	}
	b.checkKeyCount(index)
}

func (b *binder) checkKeyCount(index *catalog.Index) {
	if len(index.Keys)+len(index.Included) > maxIndexColumns {
		panic(b.errorAt(nowhere, sqlerr.TooManyColumns, "cannot use more than %d columns in an index", maxIndexColumns))
	}
}

func (b *binder) indexKey(table *catalog.Table, n *pg.IndexElem) catalog.IndexKey {
	key := catalog.IndexKey{Descending: n.Ordering == pg.SortByDir_SORTBY_DESC}
	key.NullsFirst = nullsFirst(n.NullsOrdering, key.Descending)
	if n.Expr == nil {
		key.Expr = table.Column(b.columnNumbers(table, []string{n.Name}, nowhere, noSuchColumn)[0]).Output().Ref()
	} else {
		key.Expr = b.known(b.tableExpr(table, indexClause, n.Expr))
		b.checkImmutable(key.Expr, "index expression")
		b.checkColumnType(indexWord(n), key.Expr.Type)
	}
	b.checkCollation(key.Expr.Type, n.Collation, nowhere)
	if n.Opclass != nil {
		b.refuse(n.Opclassopts != nil, nowhere, "an option of an operator class")
		var schema string
		schema, key.OpClass = b.splitName(identifiers(n.Opclass), nowhere)
		b.checkRoutineSchema(schema, nowhere)
	}
	return key
}

func (b *binder) checkImmutable(e *expr.Expr, place string) {
	if e.Volatility() != function.Immutable {
		panic(b.errorAt(nowhere, sqlerr.InvalidObjectDefinition, "functions in %s must be marked IMMUTABLE", place))
	}
}
