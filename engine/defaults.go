package engine

import (
	"dowse/internal/lock"
	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
)

// runStoreDefault changes a setting that later connections to a database, or of a role, start with.
func (s *Session) runStoreDefault(set *bound.StoreDefault) error {
	if s.tx.ReadOnly {
		return errReadOnly(set.Tag())
	}
	if err := checkDefault(s.rights(), set); err != nil {
		return err
	}
	var holder catalog.Object = set.Role
	if set.Database != nil {
		holder = set.Database
	}
	if set.Role != nil {
		if err := s.tx.LockObject(s.context.Ctx, set.Role.OID, lock.AccessShare); err != nil {
			return err
		}
	}
	if err := s.tx.LockObject(s.context.Ctx, holder.Head().OID, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	c := s.tx.Catalog()
	if holder = c.Object(holder.Head().OID); holder == nil || set.Role != nil && c.Object(set.Role.OID) == nil {
		return sqlerr.New(sqlerr.UndefinedObject, "the object of %s was dropped", set.Tag())
	}
	holder = catalog.Copy(holder)
	if role, ok := holder.(*catalog.Role); ok {
		role.Settings = s.changedDefaults(role.Settings, set.Set)
	} else if database := holder.(*catalog.Database); set.Role == nil {
		database.Settings = s.changedDefaults(database.Settings, set.Set)
	} else {
		if database.RoleSettings == nil {
			database.RoleSettings = map[types.OID]map[string]string{}
		}
		database.RoleSettings[set.Role.OID] = s.changedDefaults(database.RoleSettings[set.Role.OID], set.Set)
	}
	s.tx.Put(holder)
	return nil
}

// checkDefault refuses a default that the user may not set, or that would fail a login.
func checkDefault(rights *catalog.Rights, set *bound.StoreDefault) error {
	if err := checkMaySet(rights, set.Name); err != nil || set.Default {
		return err
	}
	if set.Name == "session_authorization" || set.Name == "role" && set.Role == nil {
		return sqlerr.Unsupported("a default for %s", set.Name)
	}
	_, err := settings.New(nil, map[string]string{set.Name: set.Value})
	return err
}

// changedDefaults applies a SET or a RESET. RESET ALL keeps what the user could not set.
func (s *Session) changedDefaults(defaults map[string]string, set *bound.Set) map[string]string {
	changed := map[string]string{}
	for name, value := range defaults {
		if set.Name != "" || checkMaySet(s.rights(), name) != nil {
			changed[name] = value
		}
	}
	if delete(changed, set.Name); !set.Default {
		changed[set.Name] = set.Value
	}
	return changed
}
