package secret

import (
	"context"
	"encoding/hex"

	"github.com/foyer/foyer/store"
)

// TOTP seeds are in the users' hashes, which the start of a server does not scan. Each key that
// has sealed a seed has a marker among the server-wide secrets instead, which CountUnreadable counts.

// SealSeed returns the value of TOTP.Seed for the user with userID. seed is the HMAC key, not its Base32 text.
// It first writes the marker of the first key, so that no server starts without that key.
func (k Keyring) SealSeed(ctx context.Context, secrets *store.Secrets, userID string, seed []byte) (store.SealedValue, error) {
	if k.IsEmpty() {
		return "", ErrNoKey
	}
	// Each call writes a different ciphertext, by which Reencrypt detects that a key is still in use.
	markerID := store.SecretID{Purpose: store.TOTPKeyMarker, Owner: hex.EncodeToString([]byte(k.keys[0].id))}
	marker, _ := k.Seal(markerID, nil)
	if err := secrets.Put(ctx, markerID, marker); err != nil {
		return "", err
	}
	return k.Seal(getSeedID(userID), seed)
}

// OpenSeed returns the seed that SealSeed has sealed for user.
func (k Keyring) OpenSeed(user *store.User) ([]byte, error) {
	return k.Open(getSeedID(user.ID), user.TOTP.Seed)
}

func getSeedID(userID string) store.SecretID {
	return store.SecretID{Purpose: store.TOTPSeedSecret, Owner: userID}
}
