package binder

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

// definer collects the steps of a statement that changes the catalog.
type definer struct {
	*binder
	bound.Definition
}

// definition binds a statement that changes the catalog.
func (b *binder) definition(node *pg.Node) bound.Statement {
	d := &definer{binder: b, Definition: bound.Definition{Catalog: b.env.Catalog}}
	switch n := node.Node.(type) {
	case *pg.Node_CreateStmt:
		d.createTable(n.CreateStmt)
	case *pg.Node_IndexStmt:
		d.createIndex(n.IndexStmt)
	case *pg.Node_VacuumStmt:
		d.vacuum(n.VacuumStmt)
	case *pg.Node_DropStmt:
		d.drop(n.DropStmt)
	case *pg.Node_DropdbStmt:
		d.dropDatabase(n.DropdbStmt)
	case *pg.Node_ReindexStmt:
		d.reindex(n.ReindexStmt)
	case *pg.Node_CreateSeqStmt:
		d.createSequence(n.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		d.alterSequence(n.AlterSeqStmt)
	case *pg.Node_SelectStmt:
		d.selectInto(node)
	case *pg.Node_CreateTableAsStmt:
		d.createTableAs(n.CreateTableAsStmt)
	case *pg.Node_AlterTableStmt:
		d.alterTable(n.AlterTableStmt)
	case *pg.Node_TruncateStmt:
		d.truncate(n.TruncateStmt)
	case *pg.Node_ViewStmt:
		d.createView(n.ViewStmt)
	case *pg.Node_CreateEnumStmt:
		d.createEnum(n.CreateEnumStmt)
	case *pg.Node_AlterEnumStmt:
		d.alterEnum(n.AlterEnumStmt)
	case *pg.Node_CreateSchemaStmt:
		d.createSchema(n.CreateSchemaStmt)
	case *pg.Node_CreatedbStmt:
		d.createDatabase(n.CreatedbStmt)
	case *pg.Node_CreateExtensionStmt:
		d.createExtension(n.CreateExtensionStmt)
	case *pg.Node_AlterExtensionStmt:
		d.updateExtension(n.AlterExtensionStmt)
	case *pg.Node_RenameStmt:
		d.rename(n.RenameStmt)
	case *pg.Node_CommentStmt:
		d.comment(n.CommentStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		d.setSchema(n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		d.setOwner(n.AlterOwnerStmt)
	case *pg.Node_CreateRoleStmt:
		d.createRole(n.CreateRoleStmt)
	case *pg.Node_AlterRoleStmt:
		d.alterRole(n.AlterRoleStmt)
	case *pg.Node_DropRoleStmt:
		d.dropRoles(n.DropRoleStmt)
	case *pg.Node_GrantRoleStmt:
		d.grantRoles(n.GrantRoleStmt)
	case *pg.Node_GrantStmt:
		d.grant(n.GrantStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		d.grantDefaults(n.AlterDefaultPrivilegesStmt)
	case *pg.Node_ReassignOwnedStmt:
		d.reassignOwned(n.ReassignOwnedStmt)
	case *pg.Node_DropOwnedStmt:
		d.dropOwned(n.DropOwnedStmt)
	case *pg.Node_CreatePolicyStmt:
		d.createPolicy(n.CreatePolicyStmt)
	case *pg.Node_AlterPolicyStmt:
		d.alterPolicy(n.AlterPolicyStmt)
	default:
		panic(b.unsupported(nowhere, "%s", describe(node)))
	}
	d.authorize()
	return &d.Definition
}

func (d *definer) add(step bound.Step) { d.Steps = append(d.Steps, step) }

func (d *definer) notice(format string, args ...any) {
	d.add(&bound.Notice{Message: sqlerr.New(sqlerr.SuccessfulCompletion, format, args...)})
}

// late puts off a part of the binding until the statement runs.
func late[T any](b *binder, bind func(b *binder, table *catalog.Table) T) bound.Late[T] {
	stmt, env := b.stmt, b.env
	return func(c *catalog.Catalog, table *catalog.Table) (result T, _ error) {
		env := env
		env.Catalog, env.Params, env.InferParams = c, nil, false
		b := newBinder(stmt, env)
		// What is stored may be computed at once, for the rows that the table has.
		if err := try(func() { result = bind(b, table) }); cmp.Or(err, b.denied) != nil {
			return result, cmp.Or(err, b.denied)
		}
		return result, nil
	}
}

// checkTablespace accepts the only tablespace that there is.
func (b *binder) checkTablespace(name string) {
	if name != "" && name != "pg_default" {
		panic(b.errorAt(nowhere, sqlerr.UndefinedObject, `tablespace "%s" does not exist`, name))
	}
}
