package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/store/rdb"
)

// UserData is what the store retains about one user, except for their memberships, which package team reads.
type UserData struct {
	SignInRecord
	IsOnline   bool
	LastSeenAt time.Time // zero if the user has never been active

	Sessions    []StoredSession // oldest first
	EmailTokens []EmailToken    // the consumed ones, and then the others by expiry
	History     []HistoryEntry  // newest first
	// Picks has the newest first for each collection name.
	Picks map[string][]Pick
	// Lists contains only the user's own side of each relationship.
	Lists  map[Relationship][]ListMember
	Events []Event // oldest first
}

// StoredSession is a session that may have ended but has not been swept. It has no ExpiresAt, which depends on a server's policy.
type StoredSession struct {
	Session
	LastSubscribedAt time.Time // the last renewal of its presence lease, or zero
}

// EmailToken is the record of a token, without its digest.
type EmailToken struct {
	MailJob
	// Exactly one of ExpiresAt and ConsumedAt is set.
	ExpiresAt, ConsumedAt time.Time
	IsExpired             bool
}

// ReadUserData returns the data of a user, or an error that matches ErrUserNotFound. It writes nothing if the store is read-only.
// The parts are read concurrently, and are not one snapshot.
func (s *Store) ReadUserData(ctx context.Context, userID string) (data UserData, err error) {
	if data.SignInRecord, err = s.Users.GetSignInRecord(ctx, userID); err != nil || data.User == nil {
		return UserData{}, cmp.Or(err, NewUserNotFoundError(userID))
	}
	readers, ctx := errgroup.WithContext(ctx)
	for _, read := range []func(context.Context, *UserData) error{
		s.readPresence, s.readSessions, s.readEmailTokens, s.readHistory, s.readPicks, s.readLists, s.readEvents,
	} {
		readers.Go(func() error { return read(ctx, &data) })
	}
	err = readers.Wait()
	return data, err
}

func (s *Store) readPresence(ctx context.Context, data *UserData) (err error) {
	if data.IsOnline, err = s.Presence.IsOnline(ctx, data.User.ID); err != nil {
		return err
	}
	lastSeenAt, err := s.db.Do(ctx, "hget", userKey(data.User.ID), lastSeenAtField).Text()
	if err == nil {
		data.LastSeenAt = parseMillis(lastSeenAt)
	}
	return rdb.IgnoreNil(err)
}

func (s *Store) readSessions(ctx context.Context, data *UserData) error {
	pipe := s.db.Pipeline()
	records, leases := pipe.HGetAll(ctx, sessionsKey(data.User.ID)), pipe.ZRangeWithScores(ctx, presenceLeasesKey(data.User.ID), 0, -1)
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	renewalTimes := map[any]time.Time{}
	for _, lease := range leases.Val() {
		renewalTimes[lease.Member] = time.UnixMilli(int64(lease.Score))
	}
	for id, record := range records.Val() {
		if session, ok := decodeSessionRecord(SessionID(id), record); ok {
			data.Sessions = append(data.Sessions, StoredSession{session, renewalTimes[id]})
		}
	}
	slices.SortFunc(data.Sessions, func(a, b StoredSession) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return nil
}

func (s *Store) readEmailTokens(ctx context.Context, data *UserData) error {
	records, err := s.db.GetHash(ctx, emailTokensKey(data.User.ID))
	for _, field := range slices.Sorted(maps.Keys(records)) {
		job, expiresAt, err := decodeEmailToken(records[field])
		if err != nil {
			return err
		}
		token := EmailToken{MailJob: job, ExpiresAt: expiresAt, IsExpired: !expiresAt.After(s.EmailTokens.now())}
		if strings.HasPrefix(field, consumedTokenPrefix) {
			token = EmailToken{MailJob: job, ConsumedAt: expiresAt.Add(-consumedTokenTTL)}
		}
		data.EmailTokens = append(data.EmailTokens, token)
	}
	slices.SortStableFunc(data.EmailTokens, func(a, b EmailToken) int {
		return cmp.Or(a.ExpiresAt.Compare(b.ExpiresAt), a.ConsumedAt.Compare(b.ConsumedAt))
	})
	return err
}

// readHistory includes the entries beyond a limit that was lowered, which remain stored until the user's next write.
func (s *Store) readHistory(ctx context.Context, data *UserData) (err error) {
	unlimited := *s.History
	unlimited.settings = new(settings)
	unlimited.settings.historyLimit.Store(MaxHistoryLimit)
	data.History, err = unlimited.ReadAll(ctx, data.User.ID, HistoryPage{HasMore: true}, true)
	return err
}

func (s *Store) readPicks(ctx context.Context, data *UserData) error {
	records, err := s.db.GetHash(ctx, recentPicksKey(data.User.ID))
	delete(records, "") // the list of the other fields
	data.Picks = map[string][]Pick{}
	// A name has several IDs if its collection was deleted and created again.
	for _, collectionID := range slices.Backward(slices.Sorted(maps.Keys(records))) {
		name, _, _ := strings.Cut(collectionID, ":")
		data.Picks[name] = append(data.Picks[name], decodePicks(records[collectionID])...)
	}
	return err
}

func (s *Store) readLists(ctx context.Context, data *UserData) error {
	queries := []ListQuery{{List: Friend}, {List: RequestReceived}, {List: RequestSent}, {List: Blocked}}
	pages, err := s.Relationships.ListPages(ctx, data.User.ID, queries)
	data.Lists = map[Relationship][]ListMember{}
	for i, page := range pages {
		data.Lists[queries[i].List] = page.Members
	}
	return err
}

func (s *Store) readEvents(ctx context.Context, data *UserData) error {
	for query := (EventQuery{AccountID: data.User.ID, Limit: eventBatchSize}); ; {
		page, err := s.Events.Read(ctx, query)
		if err != nil || len(page.Events) == 0 {
			return err
		}
		data.Events, query.After = append(data.Events, page.Events...), page.Events[len(page.Events)-1].Sequence
	}
}
