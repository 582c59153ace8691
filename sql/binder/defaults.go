package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
)

func (b *binder) databaseDefault(n *pg.AlterDatabaseSetStmt) bound.Statement {
	database := b.databaseNamed(n.Dbname).(*catalog.Database)
	b.checkOwns(database)
	return &bound.StoreDefault{Set: b.defaultSetting(n.Setstmt), Database: database}
}

func (b *binder) roleDefault(n *pg.AlterRoleSetStmt) bound.Statement {
	b.refuse(n.Role == nil, nowhere, "ALTER ROLE ALL")
	store := &bound.StoreDefault{Set: b.defaultSetting(n.Setstmt), Role: b.role(n.Role)}
	if store.Role.OID != b.invoker().OID || store.Role.IsPredefined() {
		b.checkManages("alter", store.Role)
	}
	if n.Database != "" {
		store.Database = b.databaseNamed(n.Database).(*catalog.Database)
	}
	return store
}

func (b *binder) defaultSetting(n *pg.VariableSetStmt) *bound.Set {
	set, ok := b.set(n).(*bound.Set)
	b.refuse(!ok, nowhere, "SET TRANSACTION as a default")
	return set
}
