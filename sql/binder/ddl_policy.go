package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// ownedTable returns a table whose policies the statement changes.
func (d *definer) ownedTable(object catalog.Object) *catalog.Table {
	d.must(d.invoker().NeedOwner(object))
	return as[*catalog.Table](d.binder, object)
}

func (d *definer) createPolicy(n *pg.CreatePolicyStmt) {
	d.Command = "CREATE POLICY"
	table := d.ownedTable(d.definedRelation(n.Table))
	policy := &catalog.Policy{Name: n.PolicyName, Commands: catalog.PrivilegeNamed(n.CmdName), Restrictive: !n.Permissive}
	if n.CmdName == "all" {
		policy.Commands = catalog.AllCommands
	}
	d.fillPolicy(table, policy, n.Roles, n.Qual, n.WithCheck)
	d.add(&bound.SetPolicy{Table: table, Policy: policy})
}

func (d *definer) alterPolicy(n *pg.AlterPolicyStmt) {
	d.Command = "ALTER POLICY"
	d.fillPolicy(d.changePolicy(d.definedRelation(n.Table), n.PolicyName), d.changedPolicy(), n.Roles, n.Qual, n.WithCheck)
}

func (d *definer) renamePolicy(n *pg.RenameStmt) {
	d.Command = "ALTER POLICY"
	d.changePolicy(d.definedRelation(n.Relation), n.Subname)
	d.changedPolicy().Name = n.Newname
}

func (d *definer) commentOnPolicy(n *pg.CommentStmt) {
	d.Command = "COMMENT"
	d.changePolicy(d.member(identifiers(n.Object.GetList().Items)))
	d.changedPolicy().Comment = n.Comment
}

// changePolicy adds a step that replaces a policy by a copy, and returns its table.
func (d *definer) changePolicy(object catalog.Object, name string) *catalog.Table {
	table := d.ownedTable(object)
	d.add(&bound.SetPolicy{Table: table, Name: name, Policy: new(*d.policyNamed(table, name))})
	return table
}

// changedPolicy returns the copy that the last changePolicy made.
func (d *definer) changedPolicy() *catalog.Policy {
	return d.Steps[len(d.Steps)-1].(*bound.SetPolicy).Policy
}

func (b *binder) policyNamed(table *catalog.Table, name string) *catalog.Policy {
	policy := table.PolicyNamed(name)
	if policy == nil {
		panic(b.errorAt(nowhere, sqlerr.UndefinedObject, `policy "%s" for table "%s" does not exist`, name, table.Name))
	}
	return policy
}

func (d *definer) dropPolicy(n *pg.DropStmt) {
	d.skipping(n.MissingOk, func() {
		object, name := d.member(identifiers(n.Objects[0].GetList().Items))
		table := as[*catalog.Table](d.binder, object)
		d.policyNamed(table, name)
		d.add(&bound.SetPolicy{Table: d.ownedTable(table), Name: name})
	})
}

// fillPolicy sets the parts of a policy that a statement gives.
func (d *definer) fillPolicy(table *catalog.Table, policy *catalog.Policy, roles []*pg.Node, using, check *pg.Node) {
	if check != nil && policy.Commands&(catalog.Insert|catalog.Update) == 0 {
		panic(d.errorAt(nowhere, sqlerr.SyntaxError, "WITH CHECK cannot be applied to SELECT or DELETE"))
	}
	if using != nil && policy.Commands == catalog.Insert {
		panic(d.errorAt(nowhere, sqlerr.SyntaxError, "only WITH CHECK expression allowed for INSERT"))
	}
	if roles != nil {
		if policy.Roles = d.grantees(roles); slices.Contains(policy.Roles, catalog.Public) {
			policy.Roles = []types.OID{catalog.Public}
		}
	}
	if using != nil {
		policy.Using = d.newCondition(table, using)
	}
	if check != nil {
		policy.Check = d.newCondition(table, check)
	}
}

// newCondition checks a policy's expression, and returns it as the catalog stores it.
func (b *binder) newCondition(table *catalog.Table, node *pg.Node) *catalog.Condition {
	view := &catalog.View{}
	b.views.recording, b.params = view, parameters{}
	b.recordSource("", "", table)
	b.enter()
	b.onlyTable(table, table.Name)
	b.conditionIn(policyClause, "POLICY", node)
	b.leave()
	b.views.recording = nil
	sql, err := formatSelect(node)
	b.must(err)
	return &catalog.Condition{SQL: sql, Relation: table.Name, Sources: view.Sources, Literals: view.Literals}
}
