package resilience

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// listFriendsInPages returns up to maxCount usernames of the client's friends, reading one per page.
func listFriendsInPages(client foyertest.Client, maxCount int) (usernames []string) {
	for vars, hasNextPage := (foyertest.Vars{}), true; hasNextPage && len(usernames) < maxCount; {
		page := client.MustExecute(`query ($after: String) { me { friends(first: 1, after: $after) { nodes { username } pageInfo { hasNextPage endCursor } } } }`, vars)
		usernames = append(usernames, page.Get("me.friends.nodes.0.username").Str)
		vars["after"], hasNextPage = page.Get("me.friends.pageInfo.endCursor").Str, page.Get("me.friends.pageInfo.hasNextPage").Bool()
	}
	return usernames
}

func TestCrash_CompletesChangeOfUsername(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		crashing := foyertest.StartProcess(t, redis.URL, withFastHashFlags()...)
		ann, mia, viewer := crashing.SignUp("ann"), crashing.SignUp("mia"), crashing.SignUp("viewer")
		viewer.AddFriend(ann, mia)
		crashing.Admin().AddTeamMembers("acme", ann.ID, mia.ID, viewer.ID)

		// The roster keeps the rename unfinished until the server has been killed.
		restore := breakKey(t, redis, "*:roster")
		crashing.Admin().MustMutate(`$id: ID!`, `updateAccount(id: $id, input: {username: "zoe"})`, foyertest.Vars{"id": ann.ID})
		assert.Equal(t, []string{"zoe", "mia"}, listFriendsInPages(viewer, 3), "an outdated list must be paginated without gaps")
		crashing.Kill()
		restore()

		viewer = viewer.WithServer(foyertest.StartOn(t, redis.URL))
		foyertest.WaitUntil(t, "the friend list is updated", func() bool { return slices.Equal([]string{"mia", "zoe"}, listFriendsInPages(viewer, 3)) })
		members := viewer.MustExecute(`{ team(id: "acme") { members { nodes { username } } } }`, nil)
		assert.Equal(t, []string{"mia", "viewer", "zoe"}, members.Strings("team.members.nodes.#.username"))
	})
}
