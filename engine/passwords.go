package engine

import (
	"github.com/xdg-go/scram"

	"dowse/sql/catalog"
	"dowse/sql/password"
	"dowse/sql/sqlerr"
	"dowse/txn"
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
	changed := *role
	if changed.Verifier, err = password.NewVerifier(text); err != nil {
		return err
	}
	tx.Put(&changed)
	return tx.Commit()
}
