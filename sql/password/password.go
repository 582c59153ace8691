// Package password makes and reads the SCRAM-SHA-256 verifiers that stand for
// passwords in the catalog. Their text is PostgreSQL's, with base64 fields:
//
//	SCRAM-SHA-256$<iterations>:<salt>$<stored key>:<server key>
package password

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"

	"github.com/xdg-go/scram"

	"dowse/internal/lazy"
	"dowse/sql/sqlerr"
)

// Iterations is how many times a new password is hashed.
const Iterations = 4096

// maxIterations bounds the time that checking a password takes.
const maxIterations = 1_000_000

const saltBytes = 16

// NewVerifier hashes a password with a fresh salt.
func NewVerifier(password string) (string, error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // never fails
	keys, err := hash(password, scram.KeyFactors{Salt: string(salt), Iters: Iterations})
	if err != nil {
		return "", err
	}
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", Iterations, encode(salt), encode(keys.StoredKey), encode(keys.ServerKey)), nil
}

// Stored returns what to store for a password, or for the verifier that a client such
// as psql made of one. An empty password gives none, with which nobody can log in.
func Stored(password string) (string, error) {
	credentials, hashed := Credentials(password)
	if credentials.Iters > maxIterations && hashed {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "a password may be hashed at most %d times, not %d", maxIterations, credentials.Iters)
	}
	if hashed || password == "" {
		return password, nil
	}
	return NewVerifier(password)
}

// Matches reports whether a verifier was made from the password.
func Matches(verifier, password string) bool {
	stored, ok := Credentials(verifier)
	if !ok {
		return false
	}
	keys, err := hash(password, stored.KeyFactors)
	return err == nil && hmac.Equal(keys.StoredKey, stored.StoredKey)
}

func hash(password string, factors scram.KeyFactors) (scram.StoredCredentials, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// Clients, too, use a password as it is when it cannot be normalized.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return scram.StoredCredentials{}, err
		}
	}
	return client.GetStoredCredentialsWithError(factors)
}

var verifierText = lazy.Regexp(`^SCRAM-SHA-256\$(\d+):([^$]+)\$([^:]+):(.+)$`)

// Credentials reads a verifier, and reports whether it is one.
func Credentials(verifier string) (scram.StoredCredentials, bool) {
	parts := verifierText().FindStringSubmatch(verifier)
	if parts == nil {
		return scram.StoredCredentials{}, false
	}
	iterations, err := strconv.Atoi(parts[1])
	var fields [3][]byte
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = base64.StdEncoding.DecodeString(parts[i+2])
	}
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(fields[0]), Iters: iterations},
		StoredKey:  fields[1], ServerKey: fields[2],
	}, err == nil && len(fields[1]) == sha256.Size && len(fields[2]) == sha256.Size
}

// Decoy returns credentials that no password matches, for a user who cannot log
// in. Their salt depends only on the name and the secret, so that from outside
// they look like a real user's.
func Decoy(user, secret string) scram.StoredCredentials {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(user))
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(mac.Sum(nil)[:saltBytes]), Iters: Iterations},
		StoredKey:  make([]byte, sha256.Size), ServerKey: make([]byte, sha256.Size),
	}
}
