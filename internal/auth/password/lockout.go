package password

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// A lockout is a ratelimit.AccountFailure counter at its limit. Failures from unknown networks share one counter
// per login identifier. Each known network has its own, so other clients cannot lock the owner out.

// GetLockedUntil returns the time at which the last of user's login lockouts ends, or the zero time
// if there is none. identifierKeys are the keys that VerifyLogin can receive for user.
func (s *Service) GetLockedUntil(ctx context.Context, user *store.User, identifierKeys []string) (time.Time, error) {
	var failureKeys []string
	for _, identifierKey := range identifierKeys {
		failureKeys = append(failureKeys, formatUnknownNetworkKey(user, identifierKey))
	}
	for networkDigest := range strings.FieldsSeq(user.KnownNetworkDigests) {
		failureKeys = append(failureKeys, formatFailureKey(user.ID, user, networkDigest))
	}
	return s.limiter.GetBlockedUntil(ctx, ratelimit.AccountFailure, failureKeys)
}

func getLoginFailureKey(user *store.User, identifierKey string, addr netip.Addr) string {
	if auth.IsKnownNetwork(user, addr) {
		return formatFailureKey(user.ID, user, auth.HashNetwork(user, addr))
	}
	return formatUnknownNetworkKey(user, identifierKey)
}

// formatUnknownNetworkKey keys a private identifier by its text, so that its counter behaves as that of an unknown
// one. A username is public, and its counter belongs to the user, so that a rename does not reset it.
func formatUnknownNetworkKey(user *store.User, identifierKey string) string {
	if user.ID != "" && identifierKey == user.UsernameKey {
		return formatFailureKey(user.ID, user, "username")
	}
	return formatFailureKey(identifierKey, user, "unknown network")
}

// formatFailureKey returns the ratelimit.AccountFailure key for attempts at user's password from one source. It includes
// the credential version and the unlock nonce, so a change of either replaces all of user's counters, and no other user's.
func formatFailureKey(identifier string, user *store.User, source string) string {
	return fmt.Sprintf("%s %d%s %s", identifier, user.CredentialVersion, user.UnlockNonce, source)
}
