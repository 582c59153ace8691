package bound

import "dowse/sql/catalog"

// SetPassword is ALTER ROLE ... PASSWORD. Role is nil for the session's own.
// Password may be a verifier already, and is empty to remove the password.
type SetPassword struct {
	Role     *catalog.Role
	Password string
}

// Tag implements Statement.
func (*SetPassword) Tag() string { return "ALTER ROLE" }
