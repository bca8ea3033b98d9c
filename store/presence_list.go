package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const onlineScanCount = 100

// onlinePosition is a position in the list of online users. Their sets are ordered by deadlines, which
// change constantly, so the list follows ZSCAN instead, with each of its batches sorted by user ID.
type onlinePosition struct {
	shard      int
	scanCursor uint64
	userID     string
}

const onlineCursorFormat = "%d %d %s"

// ListOnline is ListNewest for the users that Presence.CountOnline counts, in no particular order.
func (u *Users) ListOnline(ctx context.Context, after string, count int) (UserPage, error) {
	var position onlinePosition
	if after != "" {
		_, err := fmt.Sscanf(after, onlineCursorFormat, &position.shard, &position.scanCursor, &position.userID)
		if err != nil || position.shard < 0 || position.shard >= shardCount {
			return UserPage{}, apierror.ErrInvalidCursor
		}
	}
	var candidates []userCandidate
	for position.shard < shardCount && len(candidates) <= count {
		userIDs, nextCursor, err := u.presence.scanOnline(ctx, position.shard, position.scanCursor)
		if err != nil {
			return UserPage{}, err
		}
		for _, userID := range userIDs {
			if userID > position.userID {
				candidates = append(candidates, userCandidate{fmt.Sprintf(onlineCursorFormat, position.shard, position.scanCursor, userID), userID})
			}
		}
		if position.scanCursor, position.userID = nextCursor, ""; nextCursor == 0 {
			position.shard++
		}
	}
	return u.loadPage(ctx, candidates, position.shard < shardCount, count, func(*User, string) bool { return true })
}

// scanOnline returns the sorted IDs of the online users in one batch of ZSCAN.
func (p *Presence) scanOnline(ctx context.Context, shard int, cursor uint64) (userIDs []string, nextCursor uint64, err error) {
	idsAndDeadlines, nextCursor, err := p.db.Direct().ZScan(ctx, onlineKey(shard), cursor, "", onlineScanCount).Result()
	now := p.now()
	for pair := range slices.Chunk(idsAndDeadlines, 2) {
		if parseMillis(pair[1]).After(now) {
			userIDs = append(userIDs, pair[0])
		}
	}
	slices.Sort(userIDs)
	return userIDs, nextCursor, err
}
