package jwt

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// keyCache is a server's copy of the signing keys.
type keyCache struct {
	keyStore      KeyStore
	tokenLifetime time.Duration

	// updateMu serializes updates, so that a slow read cannot overwrite a newer snapshot with a revoked or missing key.
	updateMu sync.Mutex

	snapshot        atomic.Pointer[snapshot] // never nil
	signer          atomic.Pointer[keySigner]
	isRefreshFailed atomic.Bool
	loads           singleflight.Group
}

type snapshot struct {
	store.SigningKeySet
	jwks []byte
}

type keySigner struct {
	jose.Signer
	keyID string
}

func newKeyCache(keyStore KeyStore, tokenLifetime time.Duration) *keyCache {
	c := &keyCache{keyStore: keyStore, tokenLifetime: tokenLifetime}
	c.snapshot.Store(new(snapshot))
	return c
}

func (s *snapshot) isUsable(now time.Time) bool {
	return len(s.Keys) > 0 && now.Sub(s.ReadAt) <= maxSnapshotAge
}

// update is KeyStore.update that caches the result. A Redis that rejects writes still refreshes the cache.
func (c *keyCache) update(ctx context.Context, change func(*keySetUpdate) error) (*snapshot, error) {
	c.updateMu.Lock()
	defer c.updateMu.Unlock()
	set, updateErr := c.keyStore.update(ctx, nil, change)
	if set.ReadAt.IsZero() {
		return nil, updateErr
	}
	jwks, err := encodeJWKS(set.Keys)
	if err != nil {
		return nil, err
	}
	latest := &snapshot{set, jwks}
	c.snapshot.Store(latest)
	return latest, updateErr
}

// refresh reads the keys, and deletes those that are no longer needed.
func (c *keyCache) refresh(ctx context.Context) error {
	_, err := c.update(ctx, func(u *keySetUpdate) error {
		u.removeUnusableKey(ctx)
		u.keys = removeExpiredKeys(u.keys, u.now)
		return nil
	})
	c.isRefreshFailed.Store(err != nil)
	return err
}

// getJWKS returns a JWKS that is never empty. While Redis is unavailable it returns the last one, as stale.
func (c *keyCache) getJWKS(ctx context.Context) (jwks []byte, isStale bool, err error) {
	cached := c.snapshot.Load()
	switch {
	case cached.isUsable(c.keyStore.Keys.Now()):
		return cached.jwks, false, nil
	case len(cached.Keys) > 0 && c.isRefreshFailed.Load():
		return cached.jwks, true, nil
	}
	latest, err, _ := c.loads.Do("jwks", func() (any, error) {
		ctx := context.WithoutCancel(ctx) // Other requests share the result.
		return c.update(ctx, func(u *keySetUpdate) error { return u.ensureKey(ctx) })
	})
	switch {
	case err == nil:
		return latest.(*snapshot).jwks, false, nil
	case len(cached.Keys) > 0:
		return cached.jwks, true, nil
	}
	return nil, false, err
}

// getSigner returns the signer of the key that is active at now. It fails rather than use a stale snapshot.
func (c *keyCache) getSigner(ctx context.Context, now time.Time) (jose.Signer, error) {
	if c.keyStore.Keyring.IsEmpty() {
		return nil, secret.ErrNoKey
	}
	if cached, signer := c.snapshot.Load(), c.signer.Load(); signer != nil && cached.isUsable(now) {
		// After a restore, the stored key may no longer cover this server's tokens.
		if key := cached.Keys[findActiveKey(cached.Keys, now)]; key.ID == signer.keyID && key.MaxTokenSeconds >= int64(c.tokenLifetime.Seconds()) {
			return signer, nil
		}
	}
	signer, err, _ := c.loads.Do("signer", func() (any, error) { return c.loadSigner(context.WithoutCancel(ctx)) })
	return signer.(*keySigner), err
}

func (c *keyCache) loadSigner(ctx context.Context) (*keySigner, error) {
	signer := new(keySigner)
	var privateKey []byte
	_, err := c.update(ctx, func(u *keySetUpdate) (err error) {
		signer.keyID, privateKey, err = u.prepareActiveKey(ctx, c.tokenLifetime)
		return err
	})
	if err != nil {
		return nil, err
	}
	if signer.Signer, err = newSigner(signer.keyID, privateKey); err != nil {
		return nil, err
	}
	c.signer.Store(signer)
	return signer, nil
}
