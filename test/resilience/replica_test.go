package resilience

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pquerna/otp/totp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// revocation is a request that revokes the session of user. otherSession is a second session of the same user.
type revocation func(admin, user, otherSession foyertest.Client) foyertest.Response

var revocations = map[string]revocation{
	"logout": func(_, user, _ foyertest.Client) foyertest.Response { return user.Execute(logoutMutation, nil) },
	"revokeOtherSessions": func(_, _, otherSession foyertest.Client) foyertest.Response {
		return otherSession.Execute(`mutation { revokeOtherSessions { errors { code } } }`, nil)
	},
	"revokeSession": func(_, user, otherSession foyertest.Client) foyertest.Response {
		id := user.MustExecute(`{ me { sessions { id current } } }`, nil).Get("me.sessions.#(current==true).id").Str
		return otherSession.Execute(`mutation ($id: ID!) { revokeSession(id: $id) { errors { code } } }`, foyertest.Vars{"id": id})
	},
	"deleteAccount": func(_, user, _ foyertest.Client) foyertest.Response {
		return user.Execute(`mutation ($password: String!) { deleteAccount(password: $password) { errors { code } } }`, foyertest.Vars{"password": foyertest.Password})
	},
	"setAccountDisabled": func(admin, user, _ foyertest.Client) foyertest.Response {
		return admin.Execute(`mutation ($id: ID!) { setAccountDisabled(id: $id, disabled: true) { errors { code } } }`, foyertest.Vars{"id": user.ID})
	},
	"revokeAccountSessions": func(admin, user, _ foyertest.Client) foyertest.Response {
		return admin.Mutate(`$id: ID!`, `revokeAccountSessions(id: $id)`, foyertest.Vars{"id": user.ID})
	},
	"purgeAccount": func(admin, user, _ foyertest.Client) foyertest.Response {
		return admin.Execute(`mutation ($id: ID!) { purgeAccount(id: $id) { errors { code } } }`, foyertest.Vars{"id": user.ID})
	},
	"changePassword": func(_, _, otherSession foyertest.Client) foyertest.Response {
		return otherSession.Execute(`mutation ($current: String!) { changePassword(input: {currentPassword: $current, newPassword: "a different passphrase"}) { errors { code } } }`,
			foyertest.Vars{"current": foyertest.Password})
	},
}

func TestRevocation_IsUnavailableUntilReplicaAcknowledges(t *testing.T) {
	t.Parallel()
	master := redistest.StartNode(t)
	replica := redistest.StartReplica(t, master)
	s := foyertest.StartOn(t, master.URL(), withFastHashFlags("--redis-timeout=9s")...)
	otherUser := s.SignUp("otherUser")
	users, otherSessions := map[string]foyertest.Client{}, map[string]foyertest.Client{}
	for name := range revocations {
		users[name] = s.SignUp(name)
		otherSessions[name] = s.Anonymous().MustLogin(name)
	}

	replica.Suspend()
	var requests sync.WaitGroup
	for name, revoke := range revocations {
		requests.Go(func() {
			r := revoke(s.Admin(), users[name], otherSessions[name])
			assert.Equal(t, "UNAVAILABLE", r.ErrorCode(), name)
			assert.Contains(t, r.Body, "no replica has acknowledged", name)
			assert.False(t, users[name].IsSignedIn(), "%s takes effect on the master", name)
		})
	}
	requests.Wait()
	assert.Equal(t, len(revocations), strings.Count(s.Log(), "replicated=false"))
	assert.Regexp(t, `event=deleted user=\w+ replicated=false`, s.Log())

	// A repeated logout deletes nothing, but must fail until the replica has acknowledged the first one.
	requests.Go(func() { assert.Equal(t, "UNAVAILABLE", users["logout"].Execute(logoutMutation, nil).ErrorCode()) })
	foyertest.WaitUntil(t, "recordOperation completes while a connection is blocked in WAIT", func() bool {
		isBlocked := func() bool { return master.Client().InfoMap(t.Context()).Item("Clients", "blocked_clients") != "0" }
		return isBlocked() && assert.True(t, tryRecordOperation(otherUser, "a")) && isBlocked()
	})
	requests.Wait()

	replica.Resume()
	executeWithRetry(t, users["logout"], logoutMutation)

	replica.Stop()
	executeWithRetry(t, otherUser, logoutMutation)
}

func TestRecoveryCodes_AreReturnedWithoutReplicaAcknowledgement(t *testing.T) {
	t.Parallel()
	master, clock := redistest.StartNode(t), foyertest.NewClock()
	replica := redistest.StartReplica(t, master)
	s := foyertest.StartOnWithClock(t, clock, master.URL(), withFastHashFlags("--smtp-url=none")...)
	user := s.SignUp("ann")
	code, err := totp.GenerateCode(user.MustExecute(`mutation { beginTotpEnrollment { secret } }`, nil).Get("beginTotpEnrollment.secret").Str, clock.Now())
	require.NoError(t, err)

	replica.Suspend()
	defer replica.Resume()
	for _, field := range []string{`confirmTotpEnrollment(code: "` + code + `")`, "regenerateRecoveryCodes"} {
		assert.Len(t, user.MustExecute(`mutation { result: `+field+` { recoveryCodes } }`, nil).Strings("result.recoveryCodes"), 10, field)
	}
	assert.Equal(t, 2, strings.Count(s.Log(), "replicated=false"))
}

func TestRevocation_SurvivesFailover(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartClusterWithReplicas(t)
	s := foyertest.StartOn(t, cluster.URL(), withFastHashFlags("--redis-timeout=2s")...)
	var users []foyertest.Client
	for i := range 12 {
		users = append(users, s.SignUp(fmt.Sprint("user", i)))
	}
	for _, master := range cluster.Masters {
		master.WaitForReplica()
	}

	for _, replica := range cluster.Replicas {
		replica.Suspend()
	}
	var requests sync.WaitGroup
	for _, user := range users[:6] {
		requests.Go(func() { assert.Equal(t, "UNAVAILABLE", user.Execute(logoutMutation, nil).ErrorCode()) })
	}
	requests.Wait()
	for _, replica := range cluster.Replicas {
		replica.Resume()
	}
	for _, user := range users {
		executeWithRetry(t, user, logoutMutation)
	}

	cluster.Masters[1].Stop()
	cluster.Replicas[1].WaitForPromotion()
	for _, user := range users {
		foyertest.WaitUntil(t, "the server recovers", func() bool { return user.Execute(`{ me { id } }`, nil).ErrorCode() != "UNAVAILABLE" })
		assert.False(t, user.IsSignedIn())
	}
}
