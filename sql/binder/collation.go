package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/expr"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// byteOrderCollations name the one order that text has here: by code point.
var byteOrderCollations = []string{"default", "C", "POSIX", "ucs_basic", "pg_c_utf8", "C.utf8", "C.UTF-8"}

// checkCollation checks the COLLATE clause, if there is one, of a value of a type.
func (b *binder) checkCollation(t *types.Type, name []*pg.Node, at int32) {
	if name == nil {
		return
	}
	if t != types.Unknown && t.Base().Category != types.StringCategory {
		panic(b.errorAt(at, sqlerr.DatatypeMismatch, "collations are not supported by type %s", t.Display))
	}
	if _, collation := b.splitName(identifiers(name), at); !slices.Contains(byteOrderCollations, collation) {
		panic(b.unsupported(at, "collation %q", collation).hint(`Text is ordered by code point, as under COLLATE "C".`))
	}
}

func (b *binder) collate(n *pg.CollateClause) *expr.Expr {
	e := b.expr(n.Arg)
	b.checkCollation(e.Type, n.Collname, n.Location)
	return e
}
