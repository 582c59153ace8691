package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
)

func (b *binder) databaseDefault(n *pg.AlterDatabaseSetStmt) bound.Statement {
	return &bound.StoreDefault{Set: b.defaultSetting(n.Setstmt), Database: b.databaseNamed(n.Dbname).(*catalog.Database)}
}

func (b *binder) roleDefault(n *pg.AlterRoleSetStmt) bound.Statement {
	b.refuse(n.Role == nil, nowhere, "ALTER ROLE ALL")
	b.refuse(n.Database != "", nowhere, "ALTER ROLE ... IN DATABASE")
	return &bound.StoreDefault{Set: b.defaultSetting(n.Setstmt), Role: b.role(n.Role)}
}

func (b *binder) defaultSetting(n *pg.VariableSetStmt) *bound.Set {
	set, ok := b.set(n).(*bound.Set)
	b.refuse(!ok, nowhere, "SET TRANSACTION as a default")
	return set
}
