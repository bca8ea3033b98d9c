package resilience

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestMaxmemory_AllowsDeletionAndRevocation(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	s := foyertest.StartOn(t, redis.URL(), append(withFastHashFlags(), "--rate-limit=all=1000/1h")...)
	names := []string{"logout", "revokeSession", "revokeOtherSessions", "revokeAccountSessions", "setAccountDisabled", "deleteAccount", "purgeAccount"}
	users, otherSessions := map[string]foyertest.Client{}, map[string]foyertest.Client{}
	var friends []foyertest.Client
	for i := range 6 { // enough that the deleted user is likely to be both the primary and the replica side of a relationship
		friends = append(friends, s.SignUp(fmt.Sprint("friend", i)))
	}
	for _, name := range names {
		users[name] = s.SignUp(name)
		otherSessions[name] = s.Anonymous().MustLogin(name)
		users[name].AddFriend(friends...)
	}
	require.NoError(t, redis.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())

	for _, name := range names {
		r := revocations[name](s.Admin(), users[name], otherSessions[name])
		assert.Empty(t, r.ErrorCode(), "%s: %s", name, r.Body)
		assert.False(t, users[name].IsSignedIn(), name)
	}
	friends[0].MustExecute(`mutation { revokeOtherSessions { errors { code } } }`, nil) // no other session exists
	for _, friend := range friends {
		assert.EqualValues(t, len(names)-2, friend.MustExecute(`{ me { friends { totalCount } } }`, nil).Get("me.friends.totalCount").Int())
	}
	for _, name := range []string{"deleteAccount", "purgeAccount"} {
		// The cleanup worker may still hold a lease for the same deletion.
		foyertest.WaitUntil(t, "no key remains after "+name, func() bool {
			keys, err := redis.Client().Keys(t.Context(), "*"+users[name].ID+"*").Result()
			return err == nil && len(keys) == 0
		})
	}
	assert.Zero(t, redis.Client().Exists(t.Context(), "foyer:departures").Val())

	s.Admin().MustMutate("", "revokeAllSessions", nil)
	assert.False(t, friends[0].IsSignedIn())
}

// fillMemory raises the node's used_memory to 95% of maxmemory, which leaves about 2 MiB free.
func fillMemory(t *testing.T, node *redistest.Server) {
	require.NoError(t, node.Client().Eval(t.Context(), `
		for tag = 1, 1000 do
			if redis.pcall('SETRANGE', 'filler' .. tag, 40 * 1024 * 1024, 'x') == 40 * 1024 * 1024 + 1 then return tag end
		end`, nil).Err())
	usedBytes, err := strconv.Atoi(node.Client().InfoMap(t.Context()).Item("Memory", "used_memory"))
	require.NoError(t, err)
	require.NoError(t, node.Client().ConfigSet(t.Context(), "maxmemory", strconv.Itoa(usedBytes*100/95)).Err())
}

func TestLowMemory_RejectsRegistrationAndHistoryWritesButAllowsLogin(t *testing.T) {
	t.Parallel()
	const expectedMessage = "almost out of memory"
	redis := redistest.StartNode(t)
	s := foyertest.StartOn(t, redis.URL(), withFastHashFlags()...)
	ann := s.SignUp("ann")
	require.True(t, tryRecordOperation(ann, "a") && tryRecordOperation(ann, "b"))

	fillMemory(t, redis)
	waitForReadyzText(t, s, expectedMessage)
	for _, r := range []foyertest.Response{
		ann.Execute(recordMutation, foyertest.Vars{"id": "rejected"}),
		ann.Register(foyertest.Vars{"username": "bob", "email": "bob@example.com", "password": foyertest.Password}),
	} {
		assert.Equal(t, "UNAVAILABLE", r.ErrorCode())
		assert.Contains(t, r.Body, expectedMessage)
	}
	assert.Equal(t, []string{"b", "a"}, listDocumentIDs(ann.MustLogin("ann")))
	ann.MustExecute(`mutation { clearHistory { errors { code } } }`, nil)
	assert.Contains(t, s.Log(), "raise maxmemory")

	require.NoError(t, redis.Client().ConfigSet(t.Context(), "maxmemory", "1gb").Err())
	waitForReadyzText(t, s, `"ready"`)
	assert.True(t, tryRecordOperation(s.SignUp("bob"), "a"))
}

func TestLowMemory_AffectsOnlyUsersOfThatMaster(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	s := foyertest.StartOn(t, cluster.URL(), withFastHashFlags()...)
	fullMaster := cluster.Masters[1]
	usersByIsOnFullMaster := map[bool]foyertest.Client{}
	for i := 0; len(usersByIsOnFullMaster) < 2; i++ {
		user := s.SignUp(fmt.Sprint("user", i))
		usersByIsOnFullMaster[fullMaster.Client().Exists(t.Context(), requireUserKey(t, cluster.Client(), "user", user.ID)).Err() == nil] = user
	}

	fillMemory(t, fullMaster)
	waitForReadyzText(t, s, "almost out of memory")
	assert.False(t, tryRecordOperation(usersByIsOnFullMaster[true], "a"))
	assert.True(t, tryRecordOperation(usersByIsOnFullMaster[false], "a"))
}

func TestMaxmemory_ServesReadsAndReportsCause(t *testing.T) {
	t.Parallel()
	redis := redistest.StartNode(t)
	s := foyertest.StartOn(t, redis.URL(), append(withFastHashFlags("--presence-timeout=100ms"), "--rate-limit=all=1000/1h")...)
	ann := s.SignUp("ann")
	secondSession := ann.MustLogin("ann")
	require.True(t, tryRecordOperation(ann, "existing"))
	require.NoError(t, redis.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())

	assert.Contains(t, ann.Execute(recordMutation, foyertest.Vars{"id": "rejected"}).Body, "out of memory")
	assert.Contains(t, s.Admin().Execute(putTermMutation, nil).Body, "out of memory")
	assert.Contains(t, ann.Register(foyertest.Vars{"username": "bob", "email": "bob@example.com", "password": foyertest.Password}).Body, "out of memory")
	waitForReadyzText(t, s, "out of memory")
	assert.Equal(t, []string{"existing"}, listDocumentIDs(ann.WithServer(foyertest.StartOn(t, redis.URL()))))
	ann.MustExecute(`{ usernameAvailable(username: "bob") me { sessions { id } friends { totalCount } } }`, nil)
	secondSession.MustExecute(`mutation { logout { errors { code } } }`, nil)
	assert.False(t, secondSession.IsSignedIn())

	require.NoError(t, redis.Client().ConfigSet(t.Context(), "maxmemory", "0").Err())
	waitForReadyzText(t, s, `"ready"`)
	assert.True(t, tryRecordOperation(s.SignUp("bob"), "a"))
}
