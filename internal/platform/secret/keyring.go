// Package secret encrypts the values that Foyer must read back but that a copy of Redis must
// not reveal, such as signing keys. A sealed value is a key's ID, a nonce and an AES-256-GCM
// ciphertext. Its purpose and owner are the additional data, so it opens under no other ID.
package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// Errors of a Keyring.
var (
	// ErrNoKey means that the Keyring is empty.
	ErrNoKey = apierror.New(apierror.Unavailable, "this feature requires a secret key: set --secret-key")
	// ErrUnknownKey means that a value was sealed with a key that is not in the Keyring.
	ErrUnknownKey = apierror.New(apierror.Unavailable, "a stored secret is encrypted with a key that --secret-key does not include")
)

// Keyring contains the keys of --secret-key. The first seals, and all open.
// The zero value has no key. A Keyring is safe for concurrent use.
type Keyring struct{ keys []key }

// NewKeyring returns a Keyring of base64-encoded keys, or an error if one of them is weak.
func NewKeyring(encodedKeys ...string) (Keyring, error) {
	keys := make([]key, len(encodedKeys))
	for i, text := range encodedKeys {
		var err error
		if keys[i], err = parseKey(text); err != nil {
			return Keyring{}, fmt.Errorf("key %d %w", i+1, err)
		}
	}
	return Keyring{keys}, nil
}

// IsEmpty reports whether Seal and Open return ErrNoKey.
func (k Keyring) IsEmpty() bool { return len(k.keys) == 0 }

// Seal encrypts plaintext with the first key, and binds it to id.
func (k Keyring) Seal(id store.SecretID, plaintext []byte) (store.SealedValue, error) {
	if k.IsEmpty() {
		return "", ErrNoKey
	}
	first := k.keys[0]
	return store.SealedValue(first.aead.Seal([]byte(first.id), nil, plaintext, []byte(id.String()))), nil
}

// Open returns the plaintext of a value that was sealed for id.
func (k Keyring) Open(id store.SecretID, sealed store.SealedValue) ([]byte, error) {
	if k.IsEmpty() {
		return nil, ErrNoKey
	}
	keyIndex := k.findKey(sealed)
	if keyIndex < 0 {
		return nil, ErrUnknownKey
	}
	plaintext, err := k.keys[keyIndex].aead.Open(nil, nil, []byte(sealed[keyIDSize:]), []byte(id.String()))
	if err != nil {
		return nil, fmt.Errorf("secret %s is corrupt, or was copied from another owner: %w", id, err)
	}
	return plaintext, nil
}

// findKey returns the index of the key that sealed a value, or -1.
func (k Keyring) findKey(sealed store.SealedValue) int {
	return slices.IndexFunc(k.keys, func(candidate key) bool { return strings.HasPrefix(string(sealed), candidate.id) })
}
