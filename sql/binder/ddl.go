package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
)

// definition binds a statement that changes the catalog.
func (b *binder) definition(node *pg.Node) bound.Statement {
	panic(b.unsupported(nowhere, "%s", describe(node)))
}
