package engine

import (
	"cmp"
	"context"
	"regexp"

	"github.com/xdg-go/scram"

	"dowse/sql/bound"
	"dowse/sql/catalog"
	"dowse/sql/password"
	"dowse/sql/sqlerr"
	"dowse/sql/types"
	"dowse/txn"
	"dowse/txn/lock"
)

func roleNamed(c *catalog.Catalog, name string) (*catalog.Role, error) {
	role, ok := c.Named(catalog.Roles, 0, name).(*catalog.Role)
	if !ok {
		return nil, sqlerr.New(sqlerr.InvalidAuthorizationSpecification, `role "%s" does not exist`, name)
	}
	return role, nil
}

func (db *DB) verifier(user string) string {
	if role, err := roleNamed(db.catalog(), user); err == nil {
		return role.Verifier
	}
	return ""
}

// HasPassword reports whether the user exists and can log in over the network.
func (db *DB) HasPassword(user string) bool { return db.verifier(user) != "" }

// PasswordIs reports whether the user has this password.
func (db *DB) PasswordIs(user, text string) bool { return password.Matches(db.verifier(user), text) }

// Credentials returns what a login is checked against. For a user who does not
// exist or has no password they look real, and nothing matches them.
func (db *DB) Credentials(user string) scram.StoredCredentials {
	decoy := password.Decoy(user, db.verifier(Superuser))
	if credentials, ok := password.Credentials(db.verifier(user)); ok {
		return credentials
	}
	return decoy
}

// SetPassword durably sets a user's password.
func (db *DB) SetPassword(user, text string) error {
	tx := db.store.Begin(txn.ReadCommitted)
	defer tx.Rollback()
	role, err := roleNamed(tx.Catalog(), user)
	if err != nil {
		return err
	}
	if err := putPassword(context.Background(), tx, role.OID, text); err != nil {
		return err
	}
	return tx.Commit()
}

// putPassword takes a password, or the verifier that a client such as psql made
// of it. With an empty one the role cannot log in.
func putPassword(ctx context.Context, tx *txn.Tx, role types.OID, text string) (err error) {
	if err := tx.LockObject(ctx, role, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	changed := *catalog.Get[*catalog.Role](tx.Catalog(), role)
	changed.Verifier = text
	if _, hashed := password.Credentials(text); !hashed && text != "" {
		if changed.Verifier, err = password.NewVerifier(text); err != nil {
			return err
		}
	}
	tx.Put(&changed)
	return nil
}

var md5Hash = regexp.MustCompile(`^md5[0-9a-f]{32}$`)

func (s *Session) runSetPassword(set *bound.SetPassword) error {
	role := cmp.Or(set.Role, s.user)
	switch {
	case s.tx.ReadOnly:
		return errReadOnly(set.Tag())
	case role.OID != s.user.OID && !s.user.Superuser:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to alter role")
	case md5Hash.MatchString(set.Password):
		return sqlerr.Unsupported("a password hashed with MD5")
	}
	return putPassword(s.context.Ctx, s.tx.Tx, role.OID, set.Password)
}
