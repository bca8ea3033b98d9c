package store

import (
	"context"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

// recentPicksKey is a hash: Collection.ID -> picks, newest first and joined by separator.
// A pick is a team ID, which may be empty, and a term ID, joined by pickSeparator.
// The field "" lists the other fields, most recently picked first, each as a pick without a team.
const (
	pickSeparator = "\t"
	// pickPattern is the Lua pattern that captures a pick, its team ID and its term ID.
	pickPattern = "(([^" + pickSeparator + separator + "]*)" + pickSeparator + "([^" + separator + "]*))"
)

// MaxRecentPicks is the number of picks that are retained for each user and collection.
const MaxRecentPicks = 50

// maxPickCollections is the number of collections in which a user's picks are retained. It bounds
// the work of ending a membership, and evicts the picks in deleted collections.
const maxPickCollections = 16

var (
	addRecentPickScript = loadScript("picks/add", authParams, rdb.Keys("recentPicksKey", "membershipsKey"),
		rdb.Strings("collectionID", "teamID", "termID"), rdb.Numbers("maxCollectionCount"))
	clearRecentPicksScript = loadScript("picks/clear", authParams, rdb.Idempotent, rdb.Keys("recentPicksKey"))
)

// Pick is a term that a user selected.
type Pick struct {
	TeamID string // empty unless the collection is partitioned
	TermID string
}

// RecentPicks stores each user's latest picks. Teams.ReadAccess reads them.
type RecentPicks struct{ auth *authorizer }

// Add makes pick the user's newest in a collection. It ignores a pick in a team of which the user is not a member.
func (r *RecentPicks) Add(ctx context.Context, ref UserRef, collectionID string, pick Pick) error {
	c := newCaller(ref)
	call := addRecentPickScript.NewCall().
		Key("recentPicksKey", recentPicksKey(c.UserID)).
		Key("membershipsKey", membershipsKey(c.UserID)).
		Arg("collectionID", collectionID).
		Arg("maxCollectionCount", maxPickCollections).
		Arg("teamID", pick.TeamID).
		Arg("termID", pick.TermID)
	return r.auth.eval(ctx, c, call, 1).Err()
}

// Clear deletes the user's picks in all collections.
func (r *RecentPicks) Clear(ctx context.Context, ref UserRef) error {
	c := newCaller(ref)
	return r.auth.eval(ctx, c, clearRecentPicksScript.NewCall().Key("recentPicksKey", recentPicksKey(c.UserID)), 1).Err()
}

func decodePicks(joined string) (picks []Pick) {
	for joined != "" {
		teamID, termID, _ := strings.Cut(cutPart(&joined), pickSeparator)
		picks = append(picks, Pick{teamID, termID})
	}
	return picks
}
