package store

import (
	"context"
	"crypto/rand"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

const testTimeout = 10 * time.Second

var (
	testPolicy = SessionPolicy{IdleTimeout: time.Hour, Lifetime: 3 * time.Hour, PresenceTimeout: 90 * time.Second, MaxPerUser: 3}
	testAddr   = netip.MustParseAddr("192.0.2.1")
)

// fixture is a store on its own Redis, with a manual clock.
type fixture struct {
	*Store
	url       string
	plan      migrationPlan
	nowMillis *atomic.Int64
}

// runOnTopologies passes to test the URL of a single node, and of a cluster of three masters.
func runOnTopologies(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Parallel()
	t.Run("node", func(t *testing.T) {
		t.Parallel()
		test(t, redistest.StartNode(t).URL())
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, redistest.StartCluster(t).URL())
	})
}

// runOnNodeAndCluster is runOnTopologies with an open store.
func runOnNodeAndCluster(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	runOnTopologies(t, func(t *testing.T, url string) { test(t, newFixture(t, url)) })
}

func newFixture(t testing.TB, url string) fixture {
	t.Helper()
	return newFixtureWithPlan(t, url, releasedMigrations)
}

func newFixtureWithPlan(t testing.TB, url string, plan migrationPlan) fixture {
	t.Helper()
	f := fixture{url: url, plan: plan, nowMillis: new(atomic.Int64)}
	f.nowMillis.Store(time.Now().UnixMilli())
	return f.openSecondStore(t)
}

// openSecondStore opens another store with the same Redis and clock.
func (f fixture) openSecondStore(t testing.TB) fixture {
	t.Helper()
	s, err := open(t.Context(), Config{
		URL: f.url, Timeout: testTimeout, SessionPolicy: testPolicy,
		Now: func() time.Time { return time.UnixMilli(f.nowMillis.Load()) },
	}, f.plan)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	f.Store = s
	return f
}

func (f fixture) advanceClock(duration time.Duration) { f.nowMillis.Add(duration.Milliseconds()) }

// buildUser returns a user that is not stored yet.
func buildUser(username, email string) *User {
	return &User{
		ID: NewUserID(), Username: username, UsernameKey: username, Email: email, EmailKey: email,
		PasswordHash: "hash", RegisteredAt: time.UnixMilli(1_700_000_000_000),
	}
}

func (f fixture) createUser(t require.TestingT) *User {
	name := rand.Text()
	user := buildUser(name, name+"@example.com")
	require.NoError(t, f.Users.Create(context.Background(), user))
	return user
}

func (f fixture) createSession(t require.TestingT, user *User) SessionRef {
	ref := SessionRef{UserID: user.ID, SessionID: SessionID(rand.Text()[:SessionIDSize])}
	session := NewSession{ID: ref.SessionID, Addr: testAddr, Device: "Chrome on macOS"}
	require.NoError(t, f.Sessions.Create(context.Background(), user, session))
	return ref
}

// listPersistentKeys returns the keys that match a pattern, except the settings and the temporary keys.
func (f fixture) listPersistentKeys(t require.TestingT, pattern string) []string {
	var mu sync.Mutex
	var allKeys []string
	require.NoError(t, f.db.ForEachMaster(context.Background(), func(ctx context.Context, node *redis.Client) error {
		keys, err := node.Keys(ctx, pattern).Result()
		mu.Lock()
		defer mu.Unlock()
		allKeys = append(allKeys, keys...)
		return err
	}))
	return slices.DeleteFunc(allKeys, func(key string) bool { return key == settingsKey || strings.Contains(key, temporaryKeyInfix) })
}

func getError[T any](_ T, err error) error { return err }

// mustSucceed returns a function that requires err to be nil, and returns value.
func mustSucceed[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func assertAllErrors(t *testing.T, expected error, errorsByMethod map[string]error) {
	t.Helper()
	for method, err := range errorsByMethod {
		assert.ErrorIs(t, err, expected, method)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 10*time.Millisecond, description)
}
