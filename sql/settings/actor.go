package settings

import (
	"strconv"

	"dowse/sql/types"
)

// Actor is who a connection's statements run as. Roles are kept by OID, since a
// name can pass to another role.
type Actor struct {
	SessionUser, CurrentUser types.OID
	// NoRowSecurity makes a query fail rather than be filtered by a policy.
	NoRowSecurity bool
}

// Identity is the values of the settings that say who a connection is.
type Identity map[string]string

// The keys of the OIDs, which no SET can name.
const (
	sessionUserKey = "session_authorization oid"
	roleKey        = "role oid"
)

var identityKeys = []string{"session_authorization", sessionUserKey, "role", roleKey, "is_superuser"}

// RoleIdentity is what SET ROLE sets. For NONE, the OID is 0.
func RoleIdentity(name string, oid types.OID, superuser bool) Identity {
	return Identity{"role": name, roleKey: strconv.Itoa(int(oid)), "is_superuser": OnOff(superuser)}
}

// SessionIdentity is what a login or SET SESSION AUTHORIZATION sets.
func SessionIdentity(name string, oid types.OID, superuser bool) Identity {
	identity := RoleIdentity("none", 0, superuser)
	identity["session_authorization"], identity[sessionUserKey] = name, strconv.Itoa(int(oid))
	return identity
}

// Assume returns the values under an identity, which the caller has authorized.
func (v *Values) Assume(identity Identity, local bool) *Values {
	next := *v
	for name, value := range identity {
		next.put(name, value, local)
	}
	return next.parsed()
}

func (v *Values) actor() Actor {
	sessionUser, _ := strconv.Atoi(v.text(sessionUserKey))
	role, _ := strconv.Atoi(v.text(roleKey))
	if role == 0 {
		role = sessionUser
	}
	return Actor{types.OID(sessionUser), types.OID(role), v.text("row_security") == "off"}
}

// FirstIdentity returns the identity that the connection began with.
func (v *Values) FirstIdentity() Identity {
	identity := Identity{}
	for _, name := range identityKeys {
		identity[name] = v.initial[name]
	}
	return identity
}
