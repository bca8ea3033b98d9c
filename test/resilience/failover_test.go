package resilience

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// mixedWorkload sends history writes, relationship changes and conflicting registrations through two servers.
type mixedWorkload struct {
	*workload
	url    string
	server *foyertest.Server
	users  []foyertest.Client
}

func startMixedWorkload(t *testing.T, url string, masters ...*redistest.Server) mixedWorkload {
	flags := withFastHashFlags("--history-limit=10", "--redis-timeout=2s")
	servers := []*foyertest.Server{foyertest.StartOn(t, url, flags...), foyertest.StartOn(t, url, flags...)}
	w := mixedWorkload{url: url, server: servers[0]}
	for i := range 12 {
		w.users = append(w.users, servers[i%2].SignUp(fmt.Sprint("user", i)))
	}
	for _, master := range masters {
		master.WaitForReplica()
	}
	w.workload = startWorkload(t, 6, func(worker, iteration int) bool {
		random := rand.New(rand.NewPCG(uint64(worker), uint64(iteration)))
		user, other := w.users[random.IntN(len(w.users))], w.users[random.IntN(len(w.users))]
		var r foyertest.Response
		switch random.IntN(6) {
		case 0:
			r = user.Register(foyertest.Vars{
				"username": fmt.Sprint("contended", iteration/4), "email": fmt.Sprint(iteration/4, ".", random.IntN(2), "@example.com"), "password": foyertest.Password,
			})
		case 1, 2:
			r = user.MutateRelationship("requestFriend", other)
		case 3:
			r = user.MutateRelationship("removeFriend", other)
		default:
			r = user.Execute(recordMutation, foyertest.Vars{"id": fmt.Sprint(random.IntN(30))})
		}
		assert.Contains(t, []string{"", "UNAVAILABLE", "USERNAME_TAKEN", "EMAIL_TAKEN", "INVALID_INPUT"}, r.ErrorCode(), r.Body)
		return r.ErrorCode() == ""
	})
	w.waitForSuccesses(200)
	return w
}

// assertRecovered waits until every session works again, stops the workload, and asserts that usernames and
// emails are unique, that each history's index matches its entries, and that relationships are symmetric.
func (w mixedWorkload) assertRecovered(t *testing.T, client redis.Cmdable) {
	for _, user := range w.users {
		require.Equal(t, user.ID, executeWithRetry(t, user, `{ me { id } }`).Get("me.id").Str)
	}
	w.waitForSuccesses(200)
	w.stop()

	for _, s := range []*foyertest.Server{w.server, foyertest.StartOn(t, w.url)} {
		waitForReadyzText(t, s, `"ready"`)
	}

	_, accounts, stderr := foyertest.RunCommand(t, "", "accounts", "export", "--redis-url="+w.url)
	require.Greater(t, strings.Count(accounts, "\n"), len(w.users), stderr)
	status, _, stderr := foyertest.RunCommand(t, accounts, "accounts", "import", "--dry-run")
	assert.Zero(t, status, stderr)
	assert.NotContains(t, stderr, "line ", "usernames and emails must be unique")

	for i, user := range w.users {
		orderKey := requireUserKey(t, client, "order", user.ID)
		assert.ElementsMatch(t, client.ZRange(t.Context(), orderKey, 0, -1).Val(),
			client.HKeys(t.Context(), strings.Replace(orderKey, ":order:", ":entries:", 1)).Val())
		for _, other := range w.users[:i] {
			ownState, peerState := getRelationship(t, user, other), getRelationship(t, other, user)
			assert.Equal(t, map[string]string{
				"NONE": "NONE", "FRIEND": "FRIEND", "REQUEST_SENT": "REQUEST_RECEIVED", "REQUEST_RECEIVED": "REQUEST_SENT",
			}[ownState], peerState)
		}
	}
}

func getRelationship(t *testing.T, user, other foyertest.Client) string {
	return executeWithRetry(t, user, `{ profile(username: "`+other.Username+`") { relationship } }`).Get("profile.relationship").Str
}

func TestFailover_RecoversAfterSentinelPromotion(t *testing.T) {
	t.Parallel()
	failover := redistest.StartSentinel(t)
	w := startMixedWorkload(t, failover.URL(), failover.Master)
	failover.Master.Stop()
	w.assertRecovered(t, failover.Replica.Client())
}

func TestFailover_RecoversAfterSlotMigrationAndMasterCrash(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartClusterWithReplicas(t)
	w := startMixedWorkload(t, cluster.URL()+"?addr="+cluster.Masters[1].Addr(), cluster.Masters...)
	for _, user := range w.users {
		cluster.MoveSlot(requireUserKey(t, cluster.Client(), "user", user.ID))
	}
	w.waitForSuccesses(200)
	for _, master := range cluster.Masters {
		master.WaitForReplica()
	}
	cluster.Masters[0].Stop()
	cluster.Replicas[0].WaitForPromotion()
	cluster.Client().ReloadState(t.Context())
	w.assertRecovered(t, cluster.Client())
}
