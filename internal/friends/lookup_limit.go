package friends

import (
	"context"
	"net/netip"
	"regexp"

	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/store"
)

// randomIDPattern matches the ids that Foyer generates, and UUIDs of versions 4 and 7. Any other id
// was imported, and may be sequential.
var randomIDPattern = regexp.MustCompile(`^(?:[a-z2-7]{20}|(?i:[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}))$`)

func isGuessableID(id string) bool {
	return store.IsValidUserID(id) && !randomIDPattern.MatchString(id)
}

// CheckLookupLimit applies the rate limits against user enumeration. profiles is the result of
// lookup, and must not be returned to the client after an error. Only the guessable ids of
// unrelated or unknown users are counted, each once per window.
func (s *Service) CheckLookupLimit(ctx context.Context, viewerID string, addr netip.Addr, lookup Lookup, profiles []*Profile) error {
	var countedIDs []string
	for i, id := range lookup.ids {
		if (profiles[i] == nil || profiles[i].Relationship == None) && isGuessableID(id) {
			countedIDs = append(countedIDs, id)
		}
	}
	if len(countedIDs) == 0 {
		return nil
	}
	attempts := append([]ratelimit.Attempt{ratelimit.LookupAccount.ForKey(viewerID)}, ratelimit.LookupAddress.ForAddressPrefixes(addr)...)
	return s.deps.Limiter.ConsumeDistinct(ctx, countedIDs, attempts...)
}
