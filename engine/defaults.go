package engine

import (
	"cmp"
	"maps"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/txn/lock"
)

// runStoreDefault changes a setting that later connections to a database, or of a role, start with.
func (s *Session) runStoreDefault(set *bound.StoreDefault) error {
	role := cmp.Or(set.Role, s.user)
	switch {
	case s.tx.ReadOnly:
		return errReadOnly(set.Tag())
	case !s.user.Superuser:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set a default")
	case !set.Default:
		// A value that a login would refuse must not be stored.
		if _, err := settings.New(nil, map[string]string{set.Name: set.Value}); err != nil {
			return err
		}
		if set.Name == "role" || set.Name == "session_authorization" {
			return sqlerr.Unsupported("a default for %s", set.Name)
		}
	}
	owner := role.OID
	if set.Database != nil {
		owner = set.Database.OID
	}
	if err := s.tx.LockObject(s.context.Ctx, owner, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	if database := catalog.Get[*catalog.Database](s.tx.Catalog(), owner); database != nil {
		changed := *database
		changed.Settings = changedDefaults(changed.Settings, set.Set)
		s.tx.Put(&changed)
	} else if role := catalog.Get[*catalog.Role](s.tx.Catalog(), owner); role != nil {
		changed := *role
		changed.Settings = changedDefaults(changed.Settings, set.Set)
		s.tx.Put(&changed)
	} else {
		return sqlerr.New(sqlerr.UndefinedObject, "the object of %s was dropped", set.Tag())
	}
	return nil
}

func changedDefaults(defaults map[string]string, set *bound.Set) map[string]string {
	changed := map[string]string{}
	if set.Name != "" {
		maps.Copy(changed, defaults)
	}
	if delete(changed, set.Name); !set.Default {
		changed[set.Name] = set.Value
	}
	return changed
}
