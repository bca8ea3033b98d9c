package totp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store"
)

// RecoveryCodeCount is the number of recovery codes that a user receives.
const RecoveryCodeCount = 10

// A recovery code is 24 Base32 characters. Its 120 bits need neither a salt nor a slow hash.
const (
	recoveryCodeLength = 24
	recoveryGroupSize  = 4
	recoveryDigestSize = 16
)

var errNotEnabled = apierror.New(apierror.InvalidInput, "this account has no TOTP, and so no recovery codes: call beginTotpEnrollment")

// lookalikeReplacer corrects the digits that are not in the Base32 alphabet, but resemble one of its letters.
var lookalikeReplacer = strings.NewReplacer("0", "O", "1", "I", "8", "B")

// RegenerateRecoveryCodes replaces the recovery codes of the user of currentSession, and returns the new ones.
func (s *Service) RegenerateRecoveryCodes(ctx context.Context, currentSession session.Ref) ([]string, error) {
	codes, digests := generateRecoveryCodes()
	_, err := s.deps.Factors.Modify(ctx, currentSession, event.RecoveryCodesRegenerated, func(user *store.User) error {
		if !user.TOTP.IsEnabled() {
			return errNotEnabled
		}
		user.TOTP.RecoveryCodeDigests = digests
		return nil
	})
	if !isCommitted(err) {
		return nil, err
	}
	return codes, nil
}

// isCommitted reports whether a write of recovery codes took effect. If it did, the user must
// receive them even though no replica has acknowledged it, because the earlier factor is gone.
func isCommitted(writeErr error) bool {
	return writeErr == nil || errors.Is(writeErr, store.ErrNotReplicated)
}

// generateRecoveryCodes returns new codes, in groups that hyphens separate, and their digests.
func generateRecoveryCodes() (codes, digests []string) {
	for range RecoveryCodeCount {
		code := rand.Text()[:recoveryCodeLength]
		var groups []string
		for group := range slices.Chunk([]byte(code), recoveryGroupSize) {
			groups = append(groups, string(group))
		}
		codes, digests = append(codes, strings.Join(groups, "-")), append(digests, hashRecoveryCode(code))
	}
	return codes, digests
}

// hashRecoveryCode returns the stored form of a normalized code. It is independent of the user and the secret key, so it can be exported.
func hashRecoveryCode(code string) string {
	digest := sha256.Sum256([]byte(lookalikeReplacer.Replace(code)))
	return base64.RawURLEncoding.EncodeToString(digest[:recoveryDigestSize])
}

// removeRecoveryCode removes a normalized code from state, and reports whether it was there.
// The comparison need not take constant time: a prefix of a digest reveals nothing about its code.
func removeRecoveryCode(state *store.TOTP, code string) bool {
	digest, oldCount := hashRecoveryCode(code), len(state.RecoveryCodeDigests)
	state.RecoveryCodeDigests = slices.DeleteFunc(state.RecoveryCodeDigests, func(stored string) bool { return stored == digest })
	return len(state.RecoveryCodeDigests) < oldCount
}
