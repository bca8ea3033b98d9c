package apikey

import (
	"context"
	"crypto/subtle"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/periodic"
)

const (
	reloadInterval = 500 * time.Millisecond
	// maxCacheAge bounds the delay of a revocation: an older cache is not trusted.
	maxCacheAge = 1500 * time.Millisecond
	// lastUsePrecision is the interval at which a server records the use of a key.
	lastUsePrecision = time.Minute
)

// cache has every key, so that verifying one needs no round trip.
type cache struct {
	snapshot atomic.Pointer[snapshot]
	usedIDs  sync.Map // a set of the IDs whose use may not have been recorded
}

type snapshot struct {
	keys   map[string]*Key
	readAt time.Time // when the read was sent
}

// Authenticate returns the Principal of the key whose secret is token. It is anonymous if there is
// no such key, or it has expired. If a revocation could have been missed because Redis is unavailable,
// Authenticate returns that error, together with the Principal according to the last successful read.
func (s *Service) Authenticate(ctx context.Context, token string) (auth.Principal, error) {
	id, ok := parseKeyID(token)
	if !ok {
		return auth.Principal{}, nil
	}
	return s.resolvePrincipal(ctx, id, func(key *Key) bool { return subtle.ConstantTimeCompare(key.Digest, hashSecret(token)) == 1 })
}

// GetPrincipal is Authenticate for a caller who has presented the secret of the key with id earlier.
func (s *Service) GetPrincipal(ctx context.Context, id string) (auth.Principal, error) {
	return s.resolvePrincipal(ctx, id, func(*Key) bool { return true })
}

func (s *Service) resolvePrincipal(ctx context.Context, id string, isVerified func(*Key) bool) (_ auth.Principal, err error) {
	var key *Key
	cached := s.cache.snapshot.Load()
	if cached != nil {
		key = cached.keys[id]
	}
	// An unknown key may have just been created by another process.
	if key == nil || time.Since(cached.readAt) > maxCacheAge {
		var stored *Key
		if stored, err = s.deps.Keys.Get(ctx, id); err == nil {
			key = stored
		}
	}
	if key == nil || !isVerified(key) || s.isExpired(key) {
		return auth.Principal{}, err
	}
	s.cache.usedIDs.LoadOrStore(key.ID, nil)
	return auth.NewAPIKeyPrincipal(key.ID, key.Scopes), err
}

func (s *Service) isExpired(key *Key) bool {
	return !key.ExpiresAt.IsZero() && !s.deps.Keys.Now().Before(key.ExpiresAt)
}

// Run reloads the keys and records their use, until ctx is done.
func (s *Service) Run(ctx context.Context) {
	recordedAt := map[string]time.Time{}
	stopRecording := periodic.Start(ctx, reloadInterval, func(ctx context.Context) { s.recordUses(ctx, recordedAt) })
	defer stopRecording()
	periodic.RunNow(ctx, reloadInterval, s.reload)
}

// reload replaces the snapshot, unless the read fails or a later one has completed.
func (s *Service) reload(ctx context.Context) {
	next := &snapshot{readAt: time.Now()}
	var err error
	if next.keys, err = s.deps.Keys.List(ctx); err != nil {
		return
	}
	for {
		current := s.cache.snapshot.Load()
		if current != nil && current.readAt.After(next.readAt) || s.cache.snapshot.CompareAndSwap(current, next) {
			return
		}
	}
}

// recordUses writes the last use of each used key whose previous write, in recordedAt, is older than lastUsePrecision.
func (s *Service) recordUses(ctx context.Context, recordedAt map[string]time.Time) {
	now := s.deps.Keys.Now()
	for id, at := range recordedAt {
		if now.Sub(at) >= lastUsePrecision {
			delete(recordedAt, id)
		}
	}
	for usedID := range s.cache.usedIDs.Range {
		id := usedID.(string)
		if _, isRecent := recordedAt[id]; !isRecent {
			if s.deps.Keys.Touch(ctx, id) != nil {
				return
			}
			recordedAt[id] = now
		}
		s.cache.usedIDs.Delete(id)
	}
}
