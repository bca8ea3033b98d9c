package graph_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const presenceSubscription = `subscription { presenceChanged { username online } }`

// receivePresenceChange returns the next presenceChanged event as "<username> <online>", such as "bob true".
func receivePresenceChange(source eventSource) string {
	friend := source.Next().Get("presenceChanged")
	return fmt.Sprint(friend.Get("username"), " ", friend.Get("online"))
}

func isOnline(viewer, friend foyertest.Client) bool {
	return viewer.MustExecute(`query ($name: String!) { profile(username: $name) { online } }`, foyertest.Vars{"name": friend.Username}).Get("profile.online").Bool()
}

func setAppearOffline(client foyertest.Client, shouldAppearOffline bool) foyertest.Response {
	return client.Execute(`mutation ($value: Boolean) { updateProfile(input: {appearOffline: $value}) { errors { code } } }`, foyertest.Vars{"value": shouldAppearOffline})
}

func TestPresenceChanged_NotifiesFriendsOfFirstLoginAndLastLogout(t *testing.T) {
	t.Parallel()
	serverA := startServer(t)
	serverB := startServerOn(t, serverA.Redis.URL)
	ann, bob, unrelatedUser := serverA.SignUp("ann"), serverA.SignUp("bob").WithServer(serverB), serverA.SignUp("unrelated")
	ann.AddFriend(bob)
	socket, events, unrelatedSocket := ann.Subscribe(presenceSubscription), ann.OpenEventStream(presenceSubscription), unrelatedUser.Subscribe(presenceSubscription)

	otherSession := bob.MustLogin("bob")
	bob.MustExecute(logoutMutation, nil)
	assert.True(t, isOnline(ann, bob))
	otherSession.MustExecute(logoutMutation, nil)
	assert.False(t, isOnline(ann, bob))
	bob.MustLogin("bob")
	for _, expected := range []string{"bob false", "bob true"} {
		assert.Equal(t, expected, receivePresenceChange(socket))
		assert.Equal(t, expected, receivePresenceChange(events))
	}
	assert.EqualValues(t, 3, serverA.Admin().MustExecute(`{ admin { onlineCount } }`, nil).Get("admin.onlineCount").Int())

	// Events arrive in order, so an event about bob would precede this one.
	sentinel := serverA.SignUp("sentinel")
	unrelatedUser.AddFriend(sentinel)
	sentinel.MustExecute(logoutMutation, nil)
	assert.Equal(t, "sentinel false", receivePresenceChange(unrelatedSocket))
}

func TestPresenceChanged_TracksFriendshipChangesOnAnotherServer(t *testing.T) {
	t.Parallel()
	serverA := startServer(t)
	serverB := startServerOn(t, serverA.Redis.URL)
	// Both users subscribe, because either one's hash slot may have the primary relationship record.
	ann, bob, sentinel := serverA.SignUp("ann"), serverA.SignUp("bob"), serverA.SignUp("sentinel")
	sentinel.AddFriend(ann, bob)
	setBothAppearOffline := func(shouldAppearOffline bool) {
		requireSuccess(t, setAppearOffline(ann.WithServer(serverB), shouldAppearOffline))
		requireSuccess(t, setAppearOffline(bob.WithServer(serverB), shouldAppearOffline))
	}
	annSocket, bobSocket := ann.Subscribe(presenceSubscription), bob.Subscribe(presenceSubscription)

	ann.WithServer(serverB).AddFriend(bob.WithServer(serverB))
	setBothAppearOffline(true)
	assert.Equal(t, "bob false", receivePresenceChange(annSocket))
	assert.Equal(t, "ann false", receivePresenceChange(bobSocket))
	assert.Equal(t, `{"online":false,"lastSeenAt":null}`, ann.MustExecute(`{ profile(username: "bob") { online lastSeenAt } }`, nil).Get("profile").Raw)

	ann.WithServer(serverB).MustMutateRelationship("removeFriend", bob)
	assert.Equal(t, "bob ", receivePresenceChange(annSocket), "online must be null for a former friend")
	assert.Equal(t, "ann ", receivePresenceChange(bobSocket))
	setBothAppearOffline(false)
	// The sentinel's event must be the next one: former friends receive no events about each other.
	sentinel.MustExecute(logoutMutation, nil)
	assert.Equal(t, "sentinel false", receivePresenceChange(annSocket))
	assert.Equal(t, "sentinel false", receivePresenceChange(bobSocket))
}

func TestPresenceChanged_ReportsFriendRemoval(t *testing.T) {
	t.Parallel()
	serverA := startServer(t)
	serverB := startServerOn(t, serverA.Redis.URL)
	ann := serverA.SignUp("ann")
	socket := ann.WithServer(serverB).Subscribe(`subscription { presenceChanged { id username relationship online lastSeenAt } }`)
	for name, endFriendship := range map[string]func(friend foyertest.Client){
		"unfriend": func(friend foyertest.Client) { friend.MustMutateRelationship("removeFriend", ann) },
		"block":    func(friend foyertest.Client) { friend.MustMutateRelationship("blockUser", ann) },
		"delete":   func(friend foyertest.Client) { requireSuccess(t, deleteAccount(friend, foyertest.Password)) },
	} {
		for i := range 4 { // Ids are random, and the primary record is in the hash slot of the smaller id.
			friend := serverA.SignUp(fmt.Sprint(name, i))
			ann.AddFriend(friend)
			endFriendship(friend)
			expected := fmt.Sprintf(`{"id":%q,"username":%q,"relationship":"NONE","online":null,"lastSeenAt":null}`, friend.ID, friend.Username)
			change := socket.Next().Get("presenceChanged")
			if change.Get("relationship").Str == "FRIEND" { // A deleted user goes offline first.
				change = socket.Next().Get("presenceChanged")
			}
			assert.Equal(t, expected, change.Raw)
		}
	}
	unrelatedUser := serverA.SignUp("unrelated")
	unrelatedUser.MustMutateRelationship("requestFriend", ann)
	unrelatedUser.MustMutateRelationship("blockUser", ann)
	// Events arrive in order, so an event about the unrelated user would precede this one.
	sentinel := serverA.SignUp("sentinel")
	ann.AddFriend(sentinel)
	sentinel.MustMutateRelationship("removeFriend", ann)
	assert.Equal(t, "sentinel", socket.Next().Get("presenceChanged.username").Str)
}

func TestAppearOffline_LimitsOnlyBecomingVisible(t *testing.T) {
	t.Parallel()
	ann := startServer(t, "--rate-limit=visibility=2/1h").SignUp("ann")
	forged := ann.WithToken(ann.Token[:len(ann.Token)-4] + "AAAA")
	for range 2 {
		assert.Empty(t, setAppearOffline(ann, true).ErrorCode())
		assert.Equal(t, "UNAUTHENTICATED", setAppearOffline(forged, false).ErrorCode())
		assert.Empty(t, setAppearOffline(ann, false).ErrorCode())
		assert.Empty(t, setAppearOffline(ann, false).ErrorCode())
	}
	assert.Empty(t, setAppearOffline(ann, true).ErrorCode())
	assert.Equal(t, "RATE_LIMITED", setAppearOffline(ann, false).ErrorCode())
}

func TestPresence_OpenSubscriptionRenewsLease(t *testing.T) {
	t.Parallel()
	// Renewal runs on a real timer, three times per presence timeout, so the timeout is short.
	const presenceTimeout = 3 * time.Second
	clock, timeoutFlag := foyertest.NewClock(), "--presence-timeout="+presenceTimeout.String()
	serverA := startServerWithClock(t, clock, timeoutFlag)
	serverB := foyertest.StartOnWithClock(t, clock, serverA.Redis.URL, withFastHashFlags(timeoutFlag)...)
	ann, bob := serverA.SignUp("ann"), serverB.SignUp("bob")
	ann.AddFriend(bob)
	closedSockets := []*foyertest.Socket{bob.Subscribe(historySubscription), bob.Subscribe(historySubscription)}
	socket := ann.Subscribe(presenceSubscription)

	for _, closedSocket := range closedSockets {
		require.NoError(t, closedSocket.CloseNow())
	}
	bob.Subscribe(historySubscription)
	// Two timeouts pass in steps so small that the lease cannot expire before its renewal.
	for range 5 {
		clock.Advance(2 * presenceTimeout / 5)
		foyertest.WaitUntil(t, "bob's presence lease is renewed", func() bool {
			return ann.MustExecute(`{ profile(username: "bob") { lastSeenAt } }`, nil).Get("profile.lastSeenAt").Time().Equal(clock.Now())
		})
	}
	assert.True(t, isOnline(ann, bob))
	socket.Sync()

	serverB.Stop() // Shutdown does not release leases; they expire.
	clock.Advance(presenceTimeout)
	assert.Equal(t, "bob false", receivePresenceChange(socket))
	assert.False(t, isOnline(ann, bob))
	assert.True(t, bob.WithServer(serverA).IsSignedIn())
	assert.Equal(t, "bob true", receivePresenceChange(socket), "the expiry must be published once, however many servers detect it")
}

func TestPresenceChanged_ClosesSocketAfterRedisDisconnect(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	server := startServerOn(t, proxy.URL())
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	ann.AddFriend(bob)
	socket := ann.Subscribe(presenceSubscription)
	proxy.CloseConnections()
	assert.Equal(t, 1013, socket.WaitForClose())

	socket = ann.Subscribe(presenceSubscription)
	bob.MustExecute(logoutMutation, nil)
	assert.Equal(t, "bob false", receivePresenceChange(socket))
}
