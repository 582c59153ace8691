package engine

import (
	"context"
	"time"

	"github.com/xdg-go/scram"

	"dowse/internal/lock"
	"dowse/sql/catalog"
	"dowse/sql/password"
	"dowse/sql/sqlerr"
	"dowse/sql/types/datetime"
	"dowse/txn"
)

func roleNamed(c *catalog.Catalog, name string) (*catalog.Role, error) {
	role := c.RoleNamed(name)
	if role == nil {
		return nil, sqlerr.New(sqlerr.InvalidAuthorizationSpecification, `role "%s" does not exist`, name)
	}
	return role, nil
}

// verifier returns what a user's password is checked against, unless that has expired.
func (db *DB) verifier(user string) string {
	role := db.catalog().RoleNamed(user)
	if role == nil || role.ValidUntil != nil && *role.ValidUntil < datetime.FromTime(time.Now()) {
		return ""
	}
	return role.Verifier
}

// HasPassword reports whether the user exists and has a password, even an expired one.
func (db *DB) HasPassword(user string) bool {
	role := db.catalog().RoleNamed(user)
	return role != nil && role.Verifier != ""
}

// PasswordIs reports whether the user has this password.
func (db *DB) PasswordIs(user, text string) bool { return password.Matches(db.verifier(user), text) }

// Credentials returns what a login is checked against. For a user who does not
// exist or has no password they look real, and nothing matches them.
func (db *DB) Credentials(user string) scram.StoredCredentials {
	decoy := password.Decoy(user, db.catalog().RoleNamed(Superuser).Verifier)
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
	if err := tx.LockUnchanged(context.Background(), role, lock.ShareUpdateExclusive); err != nil {
		return err
	}
	changed := catalog.Copy(role)
	if changed.Verifier, err = password.Stored(text); err != nil {
		return err
	}
	tx.Put(changed)
	return tx.Commit()
}
