package store_test

import (
	"encoding/json/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

// These tests write through the exported API and compare Redis's contents with literals.
// The literals are the stored format: changing one requires a migration.

const (
	goldenSessionID    = "0123456789abcdef"
	goldenMillis       = 0x01_90_00_00_00_00 // 2024-06-10T02:35:18.4Z
	goldenPackedMillis = "\x01\x90\x00\x00\x00\x00"
)

// openGoldenStore returns a store with a fixed clock and the users ann and bob, and a raw client of its Redis.
func openGoldenStore(t *testing.T) (*store.Store, *redis.Client) {
	t.Parallel()
	node := redistest.StartNode(t)
	s, err := store.Open(t.Context(), store.Config{
		URL: node.URL(), Timeout: 10 * time.Second,
		SessionPolicy: store.SessionPolicy{IdleTimeout: time.Hour, Lifetime: time.Hour, PresenceTimeout: time.Minute, MaxPerUser: 3},
		Now:           func() time.Time { return time.UnixMilli(goldenMillis).UTC() },
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	require.NoError(t, s.Users.Create(t.Context(), &store.User{
		ID: "ann", Username: "Ann", UsernameKey: "ann", Email: "Ann@example.com", EmailKey: "ann@example.com", PasswordHash: "hash",
		EmailVerified: true, CredentialVersion: 2, PendingEmail: "new@example.com", PendingEmailID: "pending", KnownNetworkDigests: "n1 n2",
		Profile: store.ProfileValues{store.DisplayNameField: "A", store.AvatarURLField: "url", "locale": "de", "phone": ""},
	}))
	require.NoError(t, s.Users.Create(t.Context(), &store.User{ID: "bob", Username: "Bob", UsernameKey: "bob", EmailKey: "bob@example.com"}))
	return s, node.Client()
}

func TestStoredFormat_Settings(t *testing.T) {
	s, raw := openGoldenStore(t)
	ctx := t.Context()
	require.NoError(t, s.History.SetLimit(ctx, 7))
	require.NoError(t, s.Sessions.Reindex(ctx))
	assert.Equal(t, map[string]string{"format": "2", "historyLimit": "7", "sessionTTL": "3600000"}, raw.HGetAll(ctx, "foyer:settings").Val())
}

func TestStoredFormat_UserSessionAndHistory(t *testing.T) {
	s, raw := openGoldenStore(t)
	ctx := t.Context()
	user, err := s.Users.Get(ctx, "ann")
	require.NoError(t, err)
	require.NoError(t, s.Sessions.Create(ctx, user, store.NewSession{ID: goldenSessionID, Addr: netip.MustParseAddr("192.0.2.1"), Device: "Firefox", Methods: store.MethodProvider | store.MethodTOTP, NetworkDigest: "n3"}))
	assert.Equal(t, map[string]string{goldenSessionID: goldenPackedMillis + goldenPackedMillis + "\x84\x18\x18" + goldenPackedMillis + "\xc0\x00\x02\x01Firefox"},
		raw.HGetAll(ctx, "foyer:{7273}:sess:ann").Val())
	for _, index := range []string{"foyer:recency:3", "foyer:{foyer:recency:3}:created"} {
		assert.Equal(t, []redis.Z{{Score: goldenMillis, Member: goldenSessionID + "ann"}}, raw.ZRangeWithScores(ctx, index, 0, -1).Val())
	}

	_, err = s.History.Record(ctx, store.TrustedUser("ann"), store.Operation{
		DocumentID: "doc", Operation: "view",
		Title: store.OptionalUpdate{IsSet: true, Value: new("Title")}, Metadata: store.OptionalUpdate{IsSet: true, Value: new("{}")},
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"doc": "1\xff1717986918400\xffview\xff=Title", "\xffdoc": "={}"}, raw.HGetAll(ctx, "foyer:{7273}:entries:ann").Val())

	user, err = s.Users.Update(ctx, store.TrustedUser("ann"), store.UserUpdate{Disabled: new(true), Profile: store.ProfileValues{store.AppearOfflineField: "1"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"username": "Ann", "usernameKey": "ann", "email": "Ann@example.com", "emailKey": "ann@example.com", "passwordHash": "hash",
		"registeredAt": "1717986918400", "emailVerified": "1", "disabled": "1", "epoch": "2", "networks": "n3 n1 n2",
		"pendingEmail": "new@example.com", "pendingEmailId": "pending", "historyPosition": "1", "lastSeenAt": "1717986918400", "lastLoginAt": "1717986918400",
		"displayName": "A", "avatarUrl": "url", "locale": "de", "appearOffline": "1",
	}, raw.HGetAll(ctx, "foyer:{7273}:user:ann").Val())
	assert.Equal(t, store.ProfileValues{"displayName": "A", "avatarUrl": "url", "locale": "de", "appearOffline": "1"}, user.Profile)
	assert.Regexp(t, `^ann:[0-9a-z]+$`, raw.Get(ctx, "foyer:usernameKey:SZFeDX1LQC4wF9AQvBwOgw").Val())
}

func TestStoredFormat_Relationships(t *testing.T) {
	s, raw := openGoldenStore(t)
	for expected, pair := range map[string]store.RelationshipPair{
		"11bob": {Own: store.Friend, Peer: store.Friend},
		"23bob": {Own: store.RequestReceived, Peer: store.RequestSent},
		"40bob": {Own: store.Blocked, Peer: store.None},
	} {
		require.NoError(t, s.Relationships.Update(t.Context(), "ann", "bob", func(store.RelationshipPair) (store.RelationshipPair, error) { return pair, nil }))
		assert.Equal(t, expected, raw.HGet(t.Context(), "foyer:{7273}:links:ann", "bob").Val())
		list := map[byte]string{'1': "friends", '2': "received", '4': "blocked"}[expected[0]]
		assert.Equal(t, []string{"bob bob"}, raw.ZRange(t.Context(), "foyer:{7273}:"+list+":ann", 0, -1).Val())
	}
}

func TestStoredFormat_NotificationKinds(t *testing.T) {
	assert.Equal(t, "rxcs+-", string([]store.NotificationKind{
		store.HistoryRecorded, store.HistoryRemoved, store.HistoryCleared, store.SessionEnded, store.FriendAddPending, store.FriendRemoved,
	}))
}

var goldenMailJob = store.MailJob{Kind: "reset", UserID: "ann", To: "ann@example.com", CredentialVersion: 2, PendingEmailID: "pending", Username: "Ann", Locale: "de"}

const goldenMailJobMembers = `"kind":"reset","user":"ann","to":"ann@example.com","epoch":2,"pendingEmailId":"pending","username":"Ann","locale":"de"`

func TestStoredFormat_EmailToken(t *testing.T) {
	s, raw := openGoldenStore(t)
	ctx := t.Context()
	require.NoError(t, s.EmailTokens.Create(ctx, "digest", goldenMailJob, time.Hour))
	assert.Equal(t, map[string]string{"digest": "\x01\x90\x00\x36\xee\x80{" + goldenMailJobMembers + "}"}, raw.HGetAll(ctx, "foyer:{7273}:tokens:ann").Val())

	require.NoError(t, s.Users.SetEmailVerified(ctx, store.CredentialPrecondition{User: &store.User{ID: "ann", CredentialVersion: 2}, TokenDigest: "digest"}))
	assert.Equal(t, map[string]string{"spent:digest": "\x01\x90\x00\x00\xea\x60{" + goldenMailJobMembers + "}"}, raw.HGetAll(ctx, "foyer:{7273}:tokens:ann").Val())
}

func TestStoredFormat_Job(t *testing.T) {
	s, raw := openGoldenStore(t)
	job, err := s.NewJobQueue(store.MailQueue).EnqueueUncommitted(t.Context(), goldenMailJob, "ann")
	require.NoError(t, err)
	entries := raw.XRange(t.Context(), "foyer:{mail}:outbox", "-", "+").Val()
	require.Len(t, entries, 1)
	require.Len(t, entries[0].Values, 1)
	assert.JSONEq(t, `{`+goldenMailJobMembers+`,"at":"2024-06-10T02:35:18.4Z","receipt":"`+string(job.CommitMarker)+`"}`, entries[0].Values["letter"].(string))
	assert.Equal(t, []redis.Z{{Score: goldenMillis, Member: job.ID}}, raw.ZRangeWithScores(t.Context(), "foyer:{mail}:due", 0, -1).Val())
}

func TestDequeue_DecodesJobOfFirstRelease(t *testing.T) {
	s, raw := openGoldenStore(t)
	ctx, queue := t.Context(), s.NewJobQueue(store.MailQueue)
	const marker = "foyer:{7273}:receipt:abc"
	id := raw.XAdd(ctx, &redis.XAddArgs{Stream: "foyer:{mail}:outbox", Values: []string{"letter",
		`{"kind":"reset","user":"ann","to":"a\u0026b@example.com","epoch":2,"at":"2024-06-10T04:35:18.4+02:00","receipt":"` + marker + `"}`}}).Val()
	require.NoError(t, raw.ZAdd(ctx, "foyer:{mail}:due", redis.Z{Score: goldenMillis, Member: id}).Err())
	require.NoError(t, raw.Set(ctx, marker, 1, time.Hour).Err())

	jobs, err := queue.Dequeue(ctx, 10, time.Minute)
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	job := jobs[0]
	var payload store.MailJob
	require.NoError(t, json.Unmarshal(job.Payload, &payload, json.RejectUnknownMembers(true)))
	assert.Equal(t, store.MailJob{Kind: "reset", UserID: "ann", To: "a&b@example.com", CredentialVersion: 2}, payload)
	assert.EqualValues(t, goldenMillis, job.EnqueuedAt.UnixMilli())
	assert.EqualValues(t, marker, job.CommitMarker)
	status, err := queue.GetCommitStatus(ctx, job)
	require.NoError(t, err)
	assert.Equal(t, store.Committed, status)
}

func TestStoredFormat_Terms(t *testing.T) {
	s, raw := openGoldenStore(t)
	ctx := t.Context()
	terms := []store.TermChange{{ID: "a", Text: "Apple", Weight: new(1.5), Aliases: []string{"x", "y"}, Payload: "{}"}, {ID: "b", Text: "Bean"}}
	_, err := s.Terms.Replace(ctx, "docs", terms, nil)
	require.NoError(t, err)
	_, err = s.Terms.Put(ctx, "docs", terms, nil)
	require.NoError(t, err)
	require.NoError(t, s.Terms.ConfigureCollection(ctx, "docs", store.Public, new(2.5)))
	require.NoError(t, s.Terms.RecordPick(ctx, "ann", "docs", "a"))
	assert.Equal(t, map[string]string{"a": "1.5\tApple\tx\x1fy\x1f\t{}", "b": "\tBean\t\t"}, raw.HGetAll(ctx, "foyer:{terms}:terms:docs").Val())
	assert.Equal(t, map[string]string{"a": "2.5 19884"}, raw.HGetAll(ctx, "foyer:{terms}:learned:docs").Val())

	entries, err := raw.Do(ctx, "xrange", "foyer:{terms}:changes:docs", "-", "+").Slice()
	require.NoError(t, err)
	require.Len(t, entries, 4)
	ids := []string{"0-0"}
	for i, expected := range [][2]string{{"replace", ""}, {"terms", "a\xffb"}, {"learned", ""}, {"learned", "a"}} {
		entry := entries[i].([]any)
		assert.Equal(t, []any{"after", ids[i], "kind", expected[0], "ids", expected[1]}, entry[1])
		ids = append(ids, entry[0].(string))
	}
	assert.Equal(t, strings.Join([]string{ids[4], ids[1], "1", "2.5", "0-0", "196", ids[1]}, " "), raw.HGet(ctx, "foyer:{terms}:collections", "docs").Val())

	bulk := make([]store.TermChange, store.MaxListedTerms+1)
	for i := range bulk {
		bulk[i] = store.TermChange{ID: time.Duration(i).String(), Text: "text"}
	}
	_, err = s.Terms.Put(ctx, "docs", bulk, nil)
	require.NoError(t, err)
	assert.Equal(t, "bulk", raw.XRevRangeN(ctx, "foyer:{terms}:changes:docs", "+", "-", 1).Val()[0].Values["kind"])
}
