package store

import (
	"context"
	"errors"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

var swapSecretScript = loadScript("secrets/compare_and_swap", rdb.Keys("secretsKey"), rdb.Strings("field", "expectedValue", "newValue"))

// ErrSecretNotFound means that no sealed value is stored under a SecretID.
var ErrSecretNotFound = errors.New("secret not found")

// SecretPurpose is the kind of a secret. It contains no colon, and is part of the stored format.
type SecretPurpose string

// The values of SecretPurpose.
const (
	WebhookSecret    SecretPurpose = "webhook"
	SigningKeySecret SecretPurpose = "signing-key"
	// ProvisionalSigningKeySecret is the private part of a SigningKey with IsProvisional.
	ProvisionalSigningKeySecret SecretPurpose = "provisional-signing-key"
	// TOTPSeedSecret is a user's TOTP.Seed, which is in the user's hash. Its owner is the user's ID.
	TOTPSeedSecret SecretPurpose = "totp"
	// TOTPKeyMarker is an empty secret which records that a key has sealed a TOTPSeedSecret. Its owner is the key's ID.
	TOTPKeyMarker SecretPurpose = "totp-key"
)

// SecretID identifies a secret by its purpose and the ID of the record that owns it.
type SecretID struct {
	Purpose SecretPurpose
	Owner   string
}

// String returns the secret's field in secretsKey.
func (id SecretID) String() string { return string(id.Purpose) + ":" + id.Owner }

// IsDisposable reports whether nothing depends on the secret yet, so that its owner replaces it if its key is lost.
func (id SecretID) IsDisposable() bool { return id.Purpose == ProvisionalSigningKeySecret }

// SealedValue is a secret that package secret has encrypted. It is binary, and never empty.
type SealedValue string

// Secrets reads and re-encrypts the server-wide secrets. They are in one hash, secretsKey, in which
// the script of each feature writes and deletes its secret atomically with the record that owns it.
type Secrets struct{ db *rdb.Client }

// Get returns the value of id, or ErrSecretNotFound.
func (s *Secrets) Get(ctx context.Context, id SecretID) (SealedValue, error) {
	reply := rdb.Decode(s.db.Do(ctx, "hget", secretsKey, id.String())).MapNil(ErrSecretNotFound)
	return SealedValue(reply.Text()), reply.Err()
}

// List returns every secret. Each feature limits the number of its own.
func (s *Secrets) List(ctx context.Context) (map[SecretID]SealedValue, error) {
	fields, err := s.db.GetHash(ctx, secretsKey)
	sealedByID := make(map[SecretID]SealedValue, len(fields))
	for field, value := range fields {
		purpose, owner, _ := strings.Cut(field, ":")
		sealedByID[SecretID{SecretPurpose(purpose), owner}] = SealedValue(value)
	}
	return sealedByID, err
}

// Put creates or replaces a secret that no record owns.
func (s *Secrets) Put(ctx context.Context, id SecretID, value SealedValue) error {
	return s.db.Do(ctx, "hset", secretsKey, id.String(), string(value)).Err()
}

// CompareAndSwap replaces the value of id if it equals expected, and reports whether it did. An empty replacement deletes it.
// It waits for a replica, because the caller may go on to discard the key of the old value.
func (s *Secrets) CompareAndSwap(ctx context.Context, id SecretID, expected, replacement SealedValue) (bool, error) {
	reply := s.db.Eval(ctx, swapSecretScript.NewCall().
		Key("secretsKey", secretsKey).
		Arg("field", id.String()).
		Arg("expectedValue", string(expected)).
		Arg("newValue", string(replacement)).
		WaitForReplica())
	return reply.Bool(), reply.Err()
}
