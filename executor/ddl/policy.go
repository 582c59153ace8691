package ddl

import (
	"slices"
	"strings"

	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/sqlerr"
)

func (r *runner) setPolicy(s *bound.SetPolicy) error {
	if err := r.lock(s.Table, lock.AccessExclusive); err != nil {
		return err
	}
	if s.Policy != nil && s.Policy.Name != s.Name && s.Table.PolicyNamed(s.Policy.Name) != nil {
		return sqlerr.New(sqlerr.DuplicateObject, `policy "%s" for table "%s" already exists`, s.Policy.Name, s.Table.Name)
	}
	return edit(r, s.Table, func(t *catalog.Table) {
		if dropPolicy(t, s.Name); s.Policy == nil {
			return
		}
		policy := *s.Policy
		if policy.OID == 0 {
			policy.OID = r.tx.NewOID()
		}
		// Postgres tests restrictive policies in the order of their names.
		t.Policies = append(t.Policies, policy)
		slices.SortFunc(t.Policies, func(a, b catalog.Policy) int { return strings.Compare(a.Name, b.Name) })
	})
}

func dropPolicy(t *catalog.Table, name string) {
	t.Policies = slices.DeleteFunc(t.Policies, func(p catalog.Policy) bool { return p.Name == name })
}

func (r *runner) setRowSecurity(s *bound.SetRowSecurity) error {
	if err := r.lock(s.Table, lock.AccessExclusive); err != nil {
		return err
	}
	return edit(r, s.Table, func(t *catalog.Table) {
		if s.Force {
			t.ForceRowSecurity = s.On
		} else {
			t.RowSecurity = s.On
		}
	})
}

// policiesThat returns those of a table's policies that pass a test.
func policiesThat(table *catalog.Table, test func(*catalog.Policy) bool) (parts []part) {
	for i := range table.Policies {
		if policy := &table.Policies[i]; test(policy) {
			parts = append(parts, part{object: table.OID, policy: policy.Name})
		}
	}
	return parts
}
