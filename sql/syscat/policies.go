package syscat

import (
	"slices"

	"dowse/sql/catalog"
	"dowse/sql/types"
)

const policyClass types.OID = 3256

var policyCommands = map[catalog.Privileges]struct {
	letter  byte
	keyword string
}{
	catalog.AllCommands: {'*', "ALL"}, catalog.Select: {'r', "SELECT"}, catalog.Insert: {'a', "INSERT"},
	catalog.Update: {'w', "UPDATE"}, catalog.Delete: {'d', "DELETE"},
}

func init() {
	fromEach(table(policyClass, "pg_policy", `oid oid, polname name, polrelid oid, polcmd char, polpermissive bool, polroles oid[],
		polqual text, polwithcheck text`), func(r *rows, t *catalog.Table) {
		for _, p := range t.Policies {
			r.add(p.OID, p.Name, t.OID, policyCommands[p.Commands].letter, !p.Restrictive, p.Roles,
				when(p.Using != nil, exprRef{usingRef, t.OID, int(p.OID)}.String()),
				when(p.Check != nil, exprRef{withCheckRef, t.OID, int(p.OID)}.String()))
		}
	}, "polrelid")
	fromEach(view(SystemSchema, "pg_policies", `schemaname name, tablename name, policyname name, permissive text, roles name[],
		cmd text, qual text, with_check text`), func(r *rows, t *catalog.Table) {
		for _, p := range t.Policies {
			var roles []string
			for _, role := range p.Roles {
				roles = append(roles, r.roleName(role, "public"))
			}
			slices.Sort(roles)
			r.add(r.schemaOf(t), t.Name, p.Name, either(p.Restrictive, "RESTRICTIVE", "PERMISSIVE"), roles, policyCommands[p.Commands].keyword,
				r.printCondition(t, p.Using, false), r.printCondition(t, p.Check, false))
		}
	})
}

// printCondition spells a policy's condition. It returns nil for nil.
func (e *env) printCondition(t *catalog.Table, c *catalog.Condition, pretty bool) any {
	if c == nil {
		return nil
	}
	stored, text, err := e.session.PolicyCondition(t, c)
	if e.check(err); stored != nil {
		return e.print(t, stored, pretty)
	}
	return text
}
