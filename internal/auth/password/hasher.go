// Package password validates new passwords against a policy, hashes them, and verifies passwords
// against stored hashes, including hashes imported from other systems. [Service] adds the rate limits
// and the fair queue that apply to requests.
package password

import (
	"context"
	"runtime"

	weighted "golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"github.com/foyer/foyer/internal/platform/semaphore"
)

// The schemes that new hashes can use.
const (
	Argon2id = "argon2id"
	Bcrypt   = "bcrypt"
)

// Config selects the scheme and cost of new hashes.
type Config struct {
	Scheme     string // Argon2id (the default) or Bcrypt
	BcryptCost int    // from MinBcryptCost to MaxBcryptCost
}

// Hasher hashes and verifies passwords. It uses at most half of the cores, so that a burst of
// logins cannot starve other requests. It also limits the total memory of the running hashes, since an
// imported hash may need far more than a new one. If its semaphore cannot be acquired, Hash and Verify
// return the error of [semaphore.Semaphore.Acquire].
type Hasher struct {
	config    Config
	dummyHash parsedHash // verified in place of an empty hash
	semaphore *semaphore.Semaphore
	memory    *weighted.Weighted // in bytes
}

// GetMaxConcurrency returns the maximum number of hashes that a Hasher computes concurrently.
func GetMaxConcurrency() int { return max(1, runtime.GOMAXPROCS(0)/2) }

// NewHasher returns a Hasher that is safe for concurrent use.
func NewHasher(config Config) *Hasher {
	h := &Hasher{
		config:    config,
		dummyHash: newDummyArgon2Hash(),
		semaphore: semaphore.New(GetMaxConcurrency()),
		// The costliest hash can run while every other slot computes a default one.
		memory: weighted.NewWeighted(int64(maxHashMemoryBytes + (GetMaxConcurrency()-1)*defaultArgon2Params.getMemoryBytes())),
	}
	if config.Scheme == Bcrypt {
		h.dummyHash = newDummyBcryptHash(config.BcryptCost)
	}
	return h
}

// Hash returns a self-describing, salted hash of the password's NFC form.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	release, err := h.acquireSlot(ctx, defaultArgon2Params.getMemoryBytes())
	if err != nil {
		return "", err
	}
	defer release()

	password = norm.NFC.String(password)
	if h.shouldUseBcrypt(password) {
		return hashWithBcrypt(password, h.config.BcryptCost)
	}
	return hashWithArgon2(password), nil
}

// Verify reports whether password matches hash and, if so, whether hash should be replaced
// because its scheme, parameters or normalization differ from those of [Hasher.Hash].
//
// Pass an empty hash for an unknown user. It never matches, but takes as long as a real
// verification, which prevents user enumeration by timing.
func (h *Hasher) Verify(ctx context.Context, password, hash string) (ok, needsRehash bool, err error) {
	parsed := h.dummyHash
	if hash != "" {
		if parsed, err = parseHash(hash); err != nil {
			return false, false, err
		}
	}
	release, err := h.acquireSlot(ctx, parsed.getMemoryBytes())
	if err != nil {
		return false, false, err
	}
	defer release()

	composed := norm.NFC.String(password)
	if parsed.matches(composed) {
		return true, isExactMatch(parsed, composed) && !h.hasCurrentParams(parsed, composed), nil
	}
	// An imported hash may be of the password without NFC normalization.
	if password != composed && parsed.matches(password) {
		return true, isExactMatch(parsed, password), nil
	}
	return false, false, nil
}

// acquireSlot acquires a slot and memoryBytes of the memory limit. Only the holders of slots wait
// for memory, so that wait needs no timeout of its own.
func (h *Hasher) acquireSlot(ctx context.Context, memoryBytes int) (release func(), err error) {
	if err := h.semaphore.Acquire(ctx); err != nil {
		return nil, err
	}
	if err := h.memory.Acquire(ctx, int64(memoryBytes)); err != nil {
		h.semaphore.Release()
		return nil, err
	}
	return func() {
		h.memory.Release(int64(memoryBytes))
		h.semaphore.Release()
	}, nil
}

// isExactMatch reports whether password, which matches parsed, must be the password that was hashed.
// bcrypt also matches one that differs after byte 72, and rehashing that would change the password.
func isExactMatch(parsed parsedHash, password string) bool {
	_, isBcrypt := parsed.(bcryptHash)
	return !isBcrypt || fitsBcrypt(password)
}

func (h *Hasher) shouldUseBcrypt(password string) bool {
	return h.config.Scheme == Bcrypt && fitsBcrypt(password)
}

// hasCurrentParams reports whether parsed has the scheme and cost that Hash would use for password.
func (h *Hasher) hasCurrentParams(parsed parsedHash, password string) bool {
	switch parsed := parsed.(type) {
	case bcryptHash:
		return h.shouldUseBcrypt(password) && parsed.cost == h.config.BcryptCost
	case argon2Hash:
		return !h.shouldUseBcrypt(password) && parsed.argon2Params == defaultArgon2Params
	default:
		return false
	}
}
