package auth

import (
	"crypto/sha256"
	"encoding/base64"
	"net/netip"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// A known network is one from which a user has signed in. It has rate-limit keys of its own,
// so that requests from other networks cannot lock the user out.

// IsKnownNetwork reports whether addr is in one of user's known networks.
func IsKnownNetwork(user *store.User, addr netip.Addr) bool {
	return slices.Contains(strings.Fields(user.KnownNetworkDigests), HashNetwork(user, addr))
}

// ListAddressAttempts returns the rate-limit attempts to count for a request from addr, under a per-IP rule.
// A known network of user, which may be nil, is exempt from the limits of the wider IPv6 prefixes.
func ListAddressAttempts(rule ratelimit.Rule, user *store.User, addr netip.Addr) []ratelimit.Attempt {
	if user != nil && IsKnownNetwork(user, addr) {
		return []ratelimit.Attempt{rule.ForAddress(addr)}
	}
	return rule.ForAddressPrefixes(addr)
}

// PrependKnownNetwork returns user.KnownNetworkDigests with the network of addr first.
// Logins do not use it: store.Sessions.Create makes the same change atomically.
func PrependKnownNetwork(user *store.User, addr netip.Addr) string {
	latest := HashNetwork(user, addr)
	others := slices.DeleteFunc(strings.Fields(user.KnownNetworkDigests), func(digest string) bool { return digest == latest })
	return strings.Join(append([]string{latest}, others[:min(len(others), store.MaxKnownNetworks-1)]...), " ")
}

// HashNetwork returns the digest that stands for the network of addr in user.KnownNetworkDigests.
func HashNetwork(user *store.User, addr netip.Addr) string {
	digest := sha256.Sum256([]byte(user.ID + " " + ratelimit.FormatNetwork(addr)))
	return base64.RawURLEncoding.EncodeToString(digest[:6])
}
