package secret

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store"
)

// maxConcurrentSeeds is the number of users whose seeds are re-encrypted at a time.
const maxConcurrentSeeds = 64

// ReencryptionResult counts the secrets that Reencrypt has found.
type ReencryptionResult struct {
	ReencryptedCount int
	// LostSeedCount is the number of TOTP seeds whose key is not in the Keyring. They remain after the recovery from a lost key.
	LostSeedCount int
}

// Reencrypt seals with the first key every stored secret and TOTP seed that another key has sealed. It is idempotent,
// and overwrites no concurrent change. A secret that does not open is an error, but does not stop the others.
func (k Keyring) Reencrypt(ctx context.Context, secrets *store.Secrets, users *store.Users) (ReencryptionResult, error) {
	if k.IsEmpty() {
		return ReencryptionResult{}, ErrNoKey
	}
	r := &reencryption{keyring: k, secrets: secrets, users: users}
	oldMarkers, err := r.reencryptServerSecrets(ctx)
	if err == nil {
		err = r.reencryptSeeds(ctx)
	}
	if err == nil {
		err = r.deleteMarkers(ctx, oldMarkers)
	}
	return r.result, errors.Join(append(r.openErrs, err)...)
}

// reencryption is one call of Reencrypt.
type reencryption struct {
	keyring Keyring
	secrets *store.Secrets
	users   *store.Users

	mu       sync.Mutex // guards the fields below while seeds are re-encrypted
	result   ReencryptionResult
	openErrs []error
}

// reencryptServerSecrets re-encrypts the server-wide secrets, except the seed markers of the other keys, which it returns.
func (r *reencryption) reencryptServerSecrets(ctx context.Context) (map[store.SecretID]store.SealedValue, error) {
	for {
		sealedByID, err := r.secrets.List(ctx)
		if err != nil {
			return nil, err
		}
		r.openErrs = nil
		oldMarkers, isComplete := map[store.SecretID]store.SealedValue{}, true
		for id, sealed := range sealedByID {
			plaintext, err := r.keyring.Open(id, sealed)
			if err != nil && !id.IsDisposable() {
				r.openErrs = append(r.openErrs, err)
			}
			if err != nil || r.keyring.findKey(sealed) == 0 {
				continue
			}
			if id.Purpose == store.TOTPKeyMarker {
				oldMarkers[id] = sealed
				continue
			}
			isComplete = false // The next pass finds any value that has changed meanwhile.
			resealed, _ := r.keyring.Seal(id, plaintext)
			isReplaced, err := r.secrets.CompareAndSwap(ctx, id, sealed, resealed)
			if err != nil {
				return nil, err
			}
			if isReplaced {
				r.result.ReencryptedCount++
			}
		}
		if isComplete {
			return oldMarkers, nil
		}
	}
}

// reencryptSeeds scans every user. It holds only the IDs of those with an outdated seed in memory.
func (r *reencryption) reencryptSeeds(ctx context.Context) error {
	userIDs := map[string]struct{}{} // The scan may visit a user twice.
	err := r.users.Scan(ctx, func(user *store.User) {
		if r.hasOutdatedSeed(user) {
			userIDs[user.ID] = struct{}{}
		}
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentSeeds)
	for userID := range userIDs {
		group.Go(func() error { return r.reencryptSeed(ctx, userID) })
	}
	return group.Wait()
}

func (r *reencryption) hasOutdatedSeed(user *store.User) bool {
	return user != nil && user.TOTP.IsEnabled() && r.keyring.findKey(user.TOTP.Seed) != 0
}

func (r *reencryption) reencryptSeed(ctx context.Context, userID string) error {
	for {
		before, err := r.users.Get(ctx, userID)
		if !r.hasOutdatedSeed(before) {
			return err
		}
		seed, err := r.keyring.OpenSeed(before)
		if err != nil {
			r.recordSeed(err)
			return nil
		}
		after := before.Clone()
		if after.TOTP.Seed, err = r.keyring.SealSeed(ctx, r.secrets, userID, seed); err != nil {
			return err
		}
		if _, err = r.users.CompareAndSet(ctx, before, after); err == nil {
			r.recordSeed(nil)
		}
		if !errors.Is(err, store.ErrUserChanged) {
			return err
		}
	}
}

// recordSeed counts a seed that has been re-encrypted, or that failed to open with openErr.
func (r *reencryption) recordSeed(openErr error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case openErr == nil:
		r.result.ReencryptedCount++
	case errors.Is(openErr, ErrUnknownKey):
		r.result.LostSeedCount++
	default:
		r.openErrs = append(r.openErrs, openErr)
	}
}

// deleteMarkers deletes markers that were read before the scan of the users. One that has changed
// since remains, because its key has sealed a seed that the scan may have missed.
func (r *reencryption) deleteMarkers(ctx context.Context, markers map[store.SecretID]store.SealedValue) error {
	for id, sealed := range markers {
		isDeleted, err := r.secrets.CompareAndSwap(ctx, id, sealed, "")
		if err != nil {
			return err
		}
		if !isDeleted {
			return fmt.Errorf("a server or an import still encrypts with key %d: restart it with the same first key", r.keyring.findKey(sealed)+1)
		}
	}
	return nil
}
