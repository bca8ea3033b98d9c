package store

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// swapSigningKeysScript lets an operator revoke a leaked key at maxmemory.
var swapSigningKeysScript = loadScript("signingkeys/compare_and_swap", rdb.Keys("signingKeysKey", "secretsKey"), rdb.Idempotent, commitMarkerParams,
	rdb.Strings("expectedValue", "newValue"), rdb.StringLists("addedSecrets", "removedSecrets")).WithAllowOOM()

// SigningKey is the public part of a key that signs JWTs. Its private part is in Secrets.
type SigningKey struct {
	ID          string    `json:"id"`
	PublicKey   []byte    `json:"publicKey"` // an uncompressed P-256 point
	ActivatesAt time.Time `json:"activatesAt"`
	// MaxTokenSeconds bounds the lifetime of every token that the key has signed.
	MaxTokenSeconds int64 `json:"maxTokenSeconds"`
	// IsProvisional is true for a key that was published before the first token was signed, until it signs one.
	IsProvisional bool `json:"isProvisional,omitzero"`
}

// SecretID returns the ID of the key's private part.
func (k SigningKey) SecretID() SecretID {
	if k.IsProvisional {
		return SecretID{ProvisionalSigningKeySecret, k.ID}
	}
	return SecretID{SigningKeySecret, k.ID}
}

// SigningKeySet is one version of all signing keys.
type SigningKeySet struct {
	Keys    []SigningKey // oldest first
	ReadAt  time.Time    // the set was current at some instant after this
	encoded string
}

// SigningKeys stores the signing keys as one JSON array, so that every change is a compare-and-swap of the whole set.
type SigningKeys struct {
	db  *rdb.Client
	now func() time.Time
}

// Now returns the time by the clock of all stored times.
func (s *SigningKeys) Now() time.Time { return s.now() }

// Read returns the current set, which is empty until the first CompareAndSwap.
func (s *SigningKeys) Read(ctx context.Context) (set SigningKeySet, err error) {
	set.ReadAt = s.now()
	if set.encoded, err = s.db.Do(ctx, "get", signingKeysKey).Text(); err != nil {
		return set, rdb.IgnoreNil(err)
	}
	if err := json.Unmarshal([]byte(set.encoded), &set.Keys); err != nil {
		return set, fmt.Errorf("decode the signing keys: %w", err)
	}
	return set, nil
}

// CompareAndSwap replaces expected with keys unless the set has changed, and reports whether it did. Atomically with
// that, it stores addedSecrets, deletes the secrets that keys no longer refer to, and sets markers.
// It waits for a replica, so that a failover neither loses a published key nor restores a revoked one.
func (s *SigningKeys) CompareAndSwap(ctx context.Context, expected SigningKeySet, keys []SigningKey, addedSecrets map[SecretID]SealedValue, markers []CommitMarker) (bool, error) {
	markerKeys, err := getBackendMarkerKeys(markers)
	if err != nil {
		return false, err
	}
	encoded, err := json.Marshal(keys)
	if err != nil {
		return false, err
	}
	var added, removed []string
	for id, sealed := range addedSecrets {
		added = append(added, id.String(), string(sealed))
	}
	for _, old := range expected.Keys {
		if !slices.ContainsFunc(keys, func(key SigningKey) bool { return key.SecretID() == old.SecretID() }) {
			removed = append(removed, old.SecretID().String())
		}
	}
	reply := s.db.Eval(ctx, swapSigningKeysScript.NewCall().
		Key("signingKeysKey", signingKeysKey).
		Key("secretsKey", secretsKey).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("expectedValue", expected.encoded).
		Arg("newValue", encoded).
		StringList("addedSecrets", added).
		StringList("removedSecrets", removed).
		WaitForReplica())
	return reply.Bool(), reply.Err()
}
