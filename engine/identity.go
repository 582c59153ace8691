package engine

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/settings"
	"dowse/sql/sqlerr"
)

// Rights returns what the current user may do. They come from the newest catalog,
// so a REVOKE reaches a transaction that reads an older snapshot.
func (s sessionState) Rights() *catalog.Rights { return s.rights() }

func (s *Session) rights() *catalog.Rights {
	if s.internal {
		return catalog.Unlimited
	}
	c, role := s.newestCatalog(), s.settings.CurrentUser
	if r := s.lastRights; r == nil || r.Catalog() != c || r.OID != role {
		s.lastRights = c.RightsOf(role, s.database.OID)
	}
	return s.lastRights
}

func (s *Session) newestCatalog() *catalog.Catalog {
	if s.tx.Tx == nil {
		return s.db.catalog()
	}
	return s.tx.Catalog()
}

// sameRights reports whether a binding of the statement's catalog was made with
// the rights that hold now.
func (s *Session) sameRights(b *binding) bool {
	return b.actor == s.settings.Actor && (s.tx.isolation != bound.RepeatableRead || b.authority == s.tx.Catalog())
}

// identify gives a session its user, its database and its settings.
func (s *Session) identify(c *catalog.Catalog, login Login) (err error) {
	if s.user, err = roleNamed(c, cmp.Or(login.User, Superuser)); err != nil {
		return err
	}
	if s.user.NoLogin && login.User != "" {
		return sqlerr.New(sqlerr.InvalidAuthorizationSpecification, `role "%s" is not permitted to log in`, s.user.Name)
	}
	name := cmp.Or(login.Database, DefaultDatabase)
	if s.database, _ = c.Named(catalog.Databases, 0, name).(*catalog.Database); s.database == nil {
		return sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name)
	}
	rights := c.RightsOf(s.user.OID, s.database.OID)
	if !rights.Has(s.database, catalog.Connect) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied for database "%s"`, name).WithDetail("User does not have CONNECT privilege.")
	}
	s.settings, err = s.firstSettings(rights, login.Settings)
	return err
}

// firstSettings returns the server's defaults, overridden in turn by the database's,
// the user's and the client's.
func (s *Session) firstSettings(user *catalog.Rights, client map[string]string) (*settings.Values, error) {
	chosen := map[string]string{}
	for name, value := range s.db.settings {
		chosen[strings.ToLower(name)] = value
	}
	for _, defaults := range []map[string]string{s.database.Settings, user.Settings, s.database.RoleSettings[user.OID]} {
		maps.Copy(chosen, defaults)
	}
	for name, value := range client {
		if err := checkMaySet(user, name); err != nil {
			return nil, err
		}
		chosen[strings.ToLower(name)] = value
	}
	if name, ok := chosen["session_authorization"]; ok && name != user.Name {
		return nil, sqlerr.Unsupported("logging in with session_authorization")
	}
	fixed := map[string]string{"max_connections": strconv.Itoa(s.db.maxSessions)}
	maps.Copy(fixed, settings.SessionIdentity(user.Name, user.OID, user.Superuser))
	// A stored role that is no longer allowed must not keep its user out.
	if identity, err := roleIdentity(user, cmp.Or(chosen["role"], "none")); err == nil {
		maps.Copy(fixed, identity)
	} else if client["role"] != "" {
		return nil, err
	}
	delete(chosen, "role")
	return settings.New(fixed, chosen)
}

// checkMaySet refuses a setting that is for superusers to others.
func checkMaySet(rights *catalog.Rights, name string) error {
	if declared := settings.Find(name); declared != nil && declared.Privileged && !rights.Superuser {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set parameter "%s"`, declared.Name)
	}
	return nil
}

// checkConnectionLimit fails if a session's user has all the connections that it may. The caller holds mu.
func (db *DB) checkConnectionLimit(user *catalog.Role) error {
	if user.ConnectionLimit == nil || user.Superuser {
		return nil
	}
	room := *user.ConnectionLimit
	for _, other := range db.sessions {
		if other.user.OID == user.OID {
			room--
		}
	}
	if room <= 0 {
		return sqlerr.New(sqlerr.TooManyConnections, `too many connections for role "%s"`, user.Name)
	}
	return nil
}

func errNoSuchRole(name string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `role "%s" does not exist`, name)
}

// roleIdentity returns what SET ROLE gives a session's user.
func roleIdentity(user *catalog.Rights, name string) (settings.Identity, error) {
	switch role := user.Catalog().RoleNamed(name); {
	case name == "none":
		return settings.RoleIdentity(name, 0, user.Superuser), nil
	case role == nil:
		return nil, errNoSuchRole(name)
	case !user.CanBecome(role.OID):
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set role "%s"`, name)
	default:
		return settings.RoleIdentity(name, role.OID, role.Superuser), nil
	}
}

func (s *Session) setRole(name string, local bool) error {
	identity, err := roleIdentity(s.rights().Of(s.settings.SessionUser), name)
	if err == nil {
		s.useSettings(s.settings.Assume(identity, local))
	}
	return err
}

func (s *Session) setSessionUser(name string, local bool) error {
	role := s.newestCatalog().RoleNamed(name)
	if role == nil {
		return errNoSuchRole(name)
	}
	if role.OID != s.user.OID && !s.rights().Of(s.user.OID).Superuser {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set session authorization "%s"`, name)
	}
	s.useSettings(s.settings.Assume(settings.SessionIdentity(role.Name, role.OID, role.Superuser), local))
	return nil
}

// resetSessionUser goes back to who the session was at its login.
func (s *Session) resetSessionUser(local bool) {
	s.useSettings(s.settings.Assume(s.settings.FirstIdentity(), local))
}

// mayWatch reports whether the current user may see what another session runs.
func (s *Session) mayWatch(other *Session) bool {
	rights := s.rights()
	return rights.Inherits(other.user.OID) || rights.Inherits(catalog.ReadAllStats)
}

// checkMaySignal fails unless the current user may cancel or end another session.
func (s *Session) checkMaySignal(target *Session) error {
	denied := sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to signal another user's connection")
	switch rights := s.rights(); {
	case rights.Superuser:
	case rights.Of(target.user.OID).Superuser:
		return denied.WithDetail("Only a superuser may signal a superuser's connection.")
	case !rights.Inherits(target.user.OID) && !rights.Inherits(catalog.SignalBackend):
		return denied.WithDetail("Only roles with the privileges of its user or of pg_signal_backend may.")
	}
	return nil
}
