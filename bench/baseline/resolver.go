package main

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/bench/baseline/generated"
)

const historyLimit = 100

type resolver struct{ redis *redis.Client }

func (r resolver) Query() generated.QueryResolver       { return r }
func (r resolver) Mutation() generated.MutationResolver { return r }
func (r resolver) Account() generated.AccountResolver   { return r }

func (r resolver) authenticate(ctx context.Context) (*generated.Account, error) {
	token, _ := ctx.Value(tokenKey{}).(string)
	pipe := r.redis.Pipeline()
	userID := pipe.HGet(ctx, "sessions", token)
	pipe.ZAdd(ctx, "recent", redis.Z{Score: float64(time.Now().Unix()), Member: token})
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	return &generated.Account{ID: userID.Val()}, nil
}

// Me reads the profile only if the query selects one of its fields.
func (r resolver) Me(ctx context.Context) (*generated.Account, error) {
	account, err := r.authenticate(ctx)
	if err != nil || !slices.ContainsFunc(graphql.CollectAllFields(ctx), isProfileField) {
		return account, err
	}
	profile, err := r.redis.HGetAll(ctx, "user:"+account.ID).Result()
	account.Username, account.Email, account.DisplayName = profile["username"], profile["email"], new(profile["displayName"])
	return account, err
}

func isProfileField(name string) bool {
	return name == "username" || name == "email" || name == "displayName"
}

func (r resolver) History(ctx context.Context, account *generated.Account, first int) (*generated.HistoryConnection, error) {
	ids, err := r.redis.LRange(ctx, "order:"+account.ID, 0, int64(first-1)).Result()
	if err != nil {
		return nil, err
	}
	pipe := r.redis.Pipeline()
	entries := make([]*redis.StringCmd, len(ids))
	for i, id := range ids {
		entries[i] = pipe.HGet(ctx, "entries:"+account.ID, id)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	page := &generated.HistoryConnection{Nodes: make([]*generated.HistoryEntry, len(ids))}
	for i, entry := range entries {
		if err := json.Unmarshal([]byte(entry.Val()), &page.Nodes[i]); err != nil {
			return nil, err
		}
	}
	return page, nil
}

func (r resolver) RecordOperation(ctx context.Context, input generated.RecordOperationInput) (*generated.RecordOperationPayload, error) {
	account, err := r.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	entry := &generated.HistoryEntry{DocumentID: input.DocumentID, Operation: input.Operation, OperatedAt: time.Now().UTC(), Title: input.Title, Metadata: input.Metadata}
	encoded, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	orderKey := "order:" + account.ID
	pipe := r.redis.Pipeline()
	pipe.HSet(ctx, "entries:"+account.ID, input.DocumentID, encoded)
	pipe.LRem(ctx, orderKey, 1, input.DocumentID)
	pipe.LPush(ctx, orderKey, input.DocumentID)
	pipe.LTrim(ctx, orderKey, 0, historyLimit-1)
	_, err = pipe.Exec(ctx)
	return &generated.RecordOperationPayload{Entry: entry}, err
}

func (r resolver) PutTerms(ctx context.Context, terms []*generated.TermInput) (*generated.TermsPayload, error) {
	var texts, weights []redis.Z
	for _, term := range terms {
		text := strings.ToLower(term.Text)
		texts = append(texts, redis.Z{Member: text})
		weights = append(weights, redis.Z{Member: text, Score: term.Weight})
	}
	pipe := r.redis.Pipeline()
	pipe.ZAdd(ctx, "terms", texts...)
	pipe.ZAdd(ctx, "weights", weights...)
	_, err := pipe.Exec(ctx)
	return &generated.TermsPayload{}, err
}

func (r resolver) Complete(ctx context.Context, prefix string, limit int) ([]*generated.Suggestion, error) {
	prefix = strings.ToLower(prefix)
	texts, err := r.redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: "terms", ByLex: true, Start: "[" + prefix, Stop: "(" + prefix + "\xff", Count: 100}).Result()
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	weights, err := r.redis.ZMScore(ctx, "weights", texts...).Result()
	if err != nil {
		return nil, err
	}
	suggestions := make([]*generated.Suggestion, len(texts))
	for i, text := range texts {
		suggestions[i] = &generated.Suggestion{Text: text, Weight: weights[i]}
	}
	slices.SortFunc(suggestions, func(a, b *generated.Suggestion) int { return cmp.Compare(b.Weight, a.Weight) })
	return suggestions[:min(limit, len(suggestions))], nil
}
