package jwt

import (
	"slices"
	"time"

	"github.com/foyer/foyer/store"
)

// The schedule of a rotation
//
//  1. Rotate appends a key that activates after a delay. Within maxSnapshotAge every server publishes it,
//     and after a further JWKSMaxAge every verifier that honors Cache-Control has it.
//  2. From its activation, every server signs with it.
//  3. The previous key is deleted when the last token that it can have signed has expired. A server raises
//     a key's MaxTokenSeconds before it signs a longer token, so servers need not agree on the lifetime.
const (
	// JWKSMaxAge is how long a verifier may cache the JWKS.
	JWKSMaxAge = 5 * time.Minute
	// DefaultActivationDelay is the time for which a new key is published before it signs.
	DefaultActivationDelay = JWKSMaxAge + safetyMargin

	// maxSnapshotAge is the age above which a server's copy of the keys must be read again before it is used.
	maxSnapshotAge = 5 * time.Second
	// safetyMargin covers maxSnapshotAge, slow requests, and the clock tolerance of verifiers.
	safetyMargin = time.Minute
)

// findActiveKey returns the index of the key that signs at now: the newest
// that has activated, or else the first, since no verifier can have a set without it.
func findActiveKey(keys []store.SigningKey, now time.Time) int {
	for i, key := range slices.Backward(keys) {
		if !key.ActivatesAt.After(now) {
			return i
		}
	}
	return 0
}

// removeExpiredKeys returns the keys that sign now or later, or may have signed a token that is still valid.
func removeExpiredKeys(keys []store.SigningKey, now time.Time) (remaining []store.SigningKey) {
	for i, key := range keys {
		oldestValidIssueTime := now.Add(-time.Duration(key.MaxTokenSeconds)*time.Second - safetyMargin)
		if i >= findActiveKey(keys, oldestValidIssueTime) {
			remaining = append(remaining, key)
		}
	}
	return remaining
}
