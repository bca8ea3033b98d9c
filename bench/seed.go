package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/bench/harness"
)

const seedConcurrency = 32

// historyEntry has the JSON field names of the baseline's stored entries and of Foyer's history import.
type historyEntry struct {
	AccountID string `json:"accountId,omitempty"`
	recordInput
	OperatedAt time.Time `json:"operatedAt"`
}

// getHistory returns the entries that a user is seeded with, oldest first.
func (d *dataset) getHistory(userIndex int) []historyEntry {
	entries, now := make([]historyEntry, d.historyLength), time.Now().UTC().Truncate(time.Millisecond)
	for i := range entries {
		entries[i] = historyEntry{recordInput: d.getRecordInput(userIndex, i), OperatedAt: now.Add(time.Duration(i-len(entries)) * time.Minute)}
	}
	return entries
}

// seedData loads the terms, and the users with one session each and their histories.
func (s *server) seedData(ctx context.Context, data *dataset) (err error) {
	start := time.Now()
	if err := s.PutTerms(ctx, data.terms); err != nil {
		return err
	}
	s.tokens = generateTokens(len(data.users))
	switch {
	case !s.isFoyer():
		err = s.writeBaselineUsers(ctx, data)
	case data.isLarge && s.redisURL != "":
		err = s.importUsers(ctx, data)
	default:
		err = forEachUser(ctx, data, func(userIndex int) error { return s.registerUser(ctx, data, userIndex) })
	}
	if err == nil {
		log.Printf("%s: seeded in %.1f s", s.Name, time.Since(start).Seconds())
	}
	return err
}

// forEachUser calls seedUser concurrently with the index of each user, until one call fails.
func forEachUser(ctx context.Context, data *dataset, seedUser func(userIndex int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(seedConcurrency)
	for i := 0; i < len(data.users) && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return seedUser(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// writeBaselineUsers writes the keys that the baseline and Mercurius read.
func (s *server) writeBaselineUsers(ctx context.Context, data *dataset) error {
	options, err := redis.ParseURL(s.redisURL)
	if err != nil {
		return err
	}
	client := redis.NewClient(options)
	defer client.Close()
	return forEachUser(ctx, data, func(userIndex int) error {
		u, pipe := data.users[userIndex], client.Pipeline()
		pipe.HSet(ctx, "sessions", s.tokens[userIndex], u.ID)
		pipe.HSet(ctx, "user:"+u.ID, "username", u.Username, "email", u.Email, "displayName", u.DisplayName)
		for _, entry := range data.getHistory(userIndex) {
			pipe.HSet(ctx, "entries:"+u.ID, entry.DocumentID, harness.MustMarshalJSON(entry))
			pipe.LPush(ctx, "order:"+u.ID, entry.DocumentID)
		}
		_, err := pipe.Exec(ctx)
		return err
	})
}

// registerUser creates a user and their history through Foyer's API, which every release and the built-in Redis support.
func (s *server) registerUser(ctx context.Context, data *dataset, userIndex int) error {
	const registerMutation = `mutation($v: RegisterInput!) { register(input: $v) { token errors { message } } }`
	u := data.users[userIndex]
	input := map[string]string{"username": u.Username, "email": u.Email, "displayName": u.DisplayName, "password": rand.Text()}
	header := http.Header{"X-Forwarded-For": {fmt.Sprintf("10.%d.%d.%d", byte(userIndex>>16), byte(userIndex>>8), byte(userIndex))}}
	responseBody, err := s.SendRequest(ctx, http.MethodPost, s.Path, header, harness.EncodeQuery(registerMutation, input))
	if err != nil {
		return fmt.Errorf("register: %w", err)
	}
	var response struct {
		Data struct{ Register struct{ Token string } }
	}
	if err := json.Unmarshal([]byte(responseBody), &response); err != nil {
		return fmt.Errorf("register: %w", err)
	}
	s.tokens[userIndex] = response.Data.Register.Token
	if data.historyLength == 0 {
		return nil
	}
	if _, err := s.Post(ctx, s.tokens[userIndex], encodeRecordMutations(data.getHistory(userIndex))); err != nil {
		return fmt.Errorf("recordOperation: %w", err)
	}
	return nil
}

// encodeRecordMutations returns a request body with one recordOperation field for each of entries.
func encodeRecordMutations(entries []historyEntry) []byte {
	var definitions, fields []byte
	variables := map[string]recordInput{}
	for i, entry := range entries {
		name := fmt.Sprint("v", i)
		definitions = fmt.Appendf(definitions, "$%s: RecordOperationInput! ", name)
		fields = fmt.Appendf(fields, "%s: recordOperation(input: $%[1]s) { errors { message } } ", name)
		variables[name] = entry.recordInput
	}
	return harness.MustMarshalJSON(map[string]any{"query": fmt.Sprintf("mutation(%s) { %s}", definitions, fields), "variables": variables})
}
