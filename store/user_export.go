package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/foyer/foyer/store/rdb"
)

// ListIDsByRegistration returns the IDs of all users, sorted by registration time and then by ID.
// It holds only those two values of each user in memory.
func (u *Users) ListIDsByRegistration(ctx context.Context) ([]string, error) {
	type registration struct {
		unixMillis int64
		userID     string
	}
	var mu sync.Mutex
	var registrations []registration
	err := u.db.ScanKeys(ctx, userKeyPattern, func(ctx context.Context, key string) error {
		registeredAt, err := u.db.Do(ctx, "hget", key, registeredAtField).Text()
		if err != nil {
			return rdb.IgnoreNil(err)
		}
		mu.Lock()
		defer mu.Unlock()
		registrations = append(registrations, registration{parseMillis(registeredAt).UnixMilli(), strings.Clone(extractUserID(key))})
		return nil
	})
	slices.SortFunc(registrations, func(a, b registration) int {
		return cmp.Or(cmp.Compare(a.unixMillis, b.unixMillis), strings.Compare(a.userID, b.userID))
	})
	registrations = slices.Compact(registrations) // SCAN may return a key twice.
	ids := make([]string, len(registrations))
	for i, r := range registrations {
		ids[i] = r.userID
	}
	return ids, err
}
