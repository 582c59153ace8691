package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
)

func (b *binder) alterRole(n *pg.AlterRoleStmt) bound.Statement {
	if len(n.Options) != 1 || n.Options[0].GetDefElem().GetDefname() != "password" {
		panic(b.unsupported(nowhere, "ALTER ROLE with anything but PASSWORD"))
	}
	return &bound.SetPassword{Role: b.role(n.Role), Password: n.Options[0].GetDefElem().GetArg().GetString_().GetSval()}
}
