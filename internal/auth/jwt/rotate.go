package jwt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// maxKeyCount bounds the size of the JWKS.
const maxKeyCount = 16

// Rotation describes the replacement of the signing key.
type Rotation struct {
	// Delay is the time for which the new key is published before it signs. A first key has none.
	Delay time.Duration
	// RevokesOldKeys deletes all other keys at once, which invalidates their tokens. The new key is then a first key.
	RevokesOldKeys bool
}

// Rotate adds a signing key and returns it.
func (s KeyStore) Rotate(ctx context.Context, events *event.Publisher, rotation Rotation) (store.SigningKey, error) {
	if s.Keyring.IsEmpty() {
		return store.SigningKey{}, secret.ErrNoKey
	}
	key, privateKey, err := generateKey()
	if err != nil {
		return key, err
	}
	addKey := func(u *keySetUpdate) error {
		u.removeUnusableKey(ctx)
		// Only a key that a server has signed with proves that this process has the servers' secret key.
		key.IsProvisional = !slices.ContainsFunc(u.keys, func(other store.SigningKey) bool { return !other.IsProvisional })
		if u.keys = removeExpiredKeys(u.keys, u.now); rotation.RevokesOldKeys {
			u.keys = nil
		}
		if len(u.keys) >= maxKeyCount {
			return fmt.Errorf("%d signing keys are in use, which is the limit: wait until the old ones expire", len(u.keys))
		}
		key.ActivatesAt = u.now
		if len(u.keys) > 0 {
			// With its predecessor's MaxTokenSeconds, the key activates without a write, which a full Redis would reject.
			key.ActivatesAt, key.MaxTokenSeconds = u.now.Add(rotation.Delay), u.keys[len(u.keys)-1].MaxTokenSeconds
		}
		u.keys = append(u.keys, key)
		return u.seal(key, privateKey)
	}
	err = events.Commit(ctx, event.Event{Type: event.SigningKeyRotated, ResourceID: key.ID}, func(markers []store.CommitMarker) error {
		_, err := s.update(ctx, markers, addKey)
		return err
	})
	return key, err
}
