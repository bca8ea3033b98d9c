package foyertest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/store"
)

// RepeatTemplate concatenates count copies of template, replacing each "#" with the index of the copy.
func RepeatTemplate(count int, template string) string {
	var result strings.Builder
	for i := range count {
		result.WriteString(strings.ReplaceAll(template, "#", strconv.Itoa(i)))
	}
	return result.String()
}

// FillHistory records 100 documents, each with title and 4 KiB of metadata.
func (c Client) FillHistory(title string) {
	c.t.Helper()
	const record = `r#: recordOperation(input: {documentId: "#", operation: "view", title: $title, metadata: $metadata}) { errors { code } } `
	c.MustExecute(`mutation ($title: String, $metadata: JSONObject) { `+RepeatTemplate(100, record)+` }`,
		Vars{"title": title, "metadata": Vars{"k": strings.Repeat("v", 4096-len(`{"k":""}`))}})
}

// AddFriends creates count users directly in Redis as friends of userID, and returns their ids.
// Their usernames are friend0, friend1 and so on.
func AddFriends(t testing.TB, redisURL, userID string, count int, displayName string) []string {
	t.Helper()
	db, err := store.Open(t.Context(), store.Config{URL: redisURL, Timeout: DefaultTimeout})
	require.NoError(t, err)
	defer db.Close()
	transitionToFriends := func(store.RelationshipPair) (store.RelationshipPair, error) {
		return store.RelationshipPair{Own: store.Friend, Peer: store.Friend}, nil
	}

	ids := make([]string, count)
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range ids {
		username := fmt.Sprint("friend", i)
		friend, err := account.NewUser(username, username+"@example.com", account.ProfileValues{store.DisplayNameField: displayName})
		require.NoError(t, err)
		ids[i] = friend.ID
		writers.Go(func() error {
			if err := db.Users.Create(t.Context(), friend); err != nil {
				return err
			}
			return db.Relationships.Update(t.Context(), userID, friend.ID, transitionToFriends)
		})
	}
	require.NoError(t, writers.Wait())
	return ids
}
