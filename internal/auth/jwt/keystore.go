package jwt

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

var errPrivateKeyMissing = apierror.New(apierror.Unavailable, `the signing key's private part is missing: run "foyer keys rotate --revoke"`)

// KeyStore changes the stored signing keys.
type KeyStore struct {
	Keys    *store.SigningKeys
	Secrets *store.Secrets
	Keyring secret.Keyring
}

// keySetUpdate is a change to the key set that has not been stored yet.
type keySetUpdate struct {
	KeyStore
	now          time.Time
	keys         []store.SigningKey
	addedSecrets map[store.SecretID]store.SealedValue
}

// update applies change to the current set, again after each conflict, and returns the resulting
// keys. It writes only if they differ. If that write fails, it returns the set that it read.
func (s KeyStore) update(ctx context.Context, markers []store.CommitMarker, change func(*keySetUpdate) error) (store.SigningKeySet, error) {
	for {
		set, err := s.Keys.Read(ctx)
		if err != nil {
			return store.SigningKeySet{}, err
		}
		u := keySetUpdate{s, set.ReadAt, slices.Clone(set.Keys), map[store.SecretID]store.SealedValue{}}
		if err := change(&u); err != nil {
			// Another process may have deleted the secret of a key after set was read.
			if latest, readErr := s.Keys.Read(ctx); readErr == nil && !areKeysEqual(latest.Keys, set.Keys) {
				continue
			}
			return set, err
		}
		if areKeysEqual(u.keys, set.Keys) {
			return set, nil
		}
		isSwapped, err := s.Keys.CompareAndSwap(ctx, set, u.keys, u.addedSecrets, markers)
		if err != nil {
			return set, err
		}
		if isSwapped {
			return store.SigningKeySet{Keys: u.keys, ReadAt: set.ReadAt}, nil
		}
	}
}

func areKeysEqual(a, b []store.SigningKey) bool {
	return slices.EqualFunc(a, b, func(a, b store.SigningKey) bool { return reflect.DeepEqual(a, b) })
}

// seal makes privateKey the private part of key.
func (u *keySetUpdate) seal(key store.SigningKey, privateKey []byte) (err error) {
	u.addedSecrets[key.SecretID()], err = u.Keyring.Seal(key.SecretID(), privateKey)
	return err
}

// open returns the private part of key.
func (u *keySetUpdate) open(ctx context.Context, key store.SigningKey) (privateKey []byte, err error) {
	sealed, isAdded := u.addedSecrets[key.SecretID()]
	if !isAdded {
		sealed, err = u.Secrets.Get(ctx, key.SecretID())
	}
	switch {
	case errors.Is(err, store.ErrSecretNotFound):
		return nil, errPrivateKeyMissing
	case err != nil:
		return nil, err
	}
	return u.Keyring.Open(key.SecretID(), sealed)
}

// removeUnusableKey removes a provisional key that cannot sign, because --secret-key has changed.
func (u *keySetUpdate) removeUnusableKey(ctx context.Context) {
	u.keys = slices.DeleteFunc(u.keys, func(key store.SigningKey) bool {
		if !key.IsProvisional {
			return false
		}
		_, err := u.open(ctx, key)
		return errors.Is(err, secret.ErrUnknownKey) || errors.Is(err, errPrivateKeyMissing)
	})
}

// ensureKey adds the first key if there is none. Anyone can request the JWKS, and that alone must not
// make the data depend on --secret-key, so the key is provisional until prepareActiveKey.
func (u *keySetUpdate) ensureKey(ctx context.Context) error {
	if u.removeUnusableKey(ctx); len(u.keys) > 0 {
		return nil
	}
	key, privateKey, err := generateKey()
	if err != nil {
		return err
	}
	key.ActivatesAt, key.IsProvisional = u.now, true
	u.keys = append(u.keys, key)
	return u.seal(key, privateKey)
}

// prepareActiveKey lets the active key sign tokens of tokenLifetime, and returns its ID and private part.
func (u *keySetUpdate) prepareActiveKey(ctx context.Context, tokenLifetime time.Duration) (keyID string, privateKey []byte, err error) {
	if err := u.ensureKey(ctx); err != nil {
		return "", nil, err
	}
	key := &u.keys[findActiveKey(u.keys, u.now)]
	if privateKey, err = u.open(ctx, *key); err != nil {
		return "", nil, err
	}
	key.MaxTokenSeconds = max(key.MaxTokenSeconds, int64(tokenLifetime.Seconds()))
	if key.IsProvisional {
		delete(u.addedSecrets, key.SecretID())
		key.IsProvisional = false
		err = u.seal(*key, privateKey)
	}
	return key.ID, privateKey, err
}
