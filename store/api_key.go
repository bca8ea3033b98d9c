package store

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// MaxAPIKeys limits the API keys, including expired ones.
const MaxAPIKeys = 200

var (
	apiKeyParams = rdb.Join(rdb.Keys("apiKeysKey"), rdb.Strings("keyID"))

	createAPIKeyScript = loadScript("apikeys/create", apiKeyParams, rdb.Idempotent, commitMarkerParams, rdb.Strings("record"), rdb.Numbers("maxKeys"))
	deleteAPIKeyScript = loadScript("apikeys/delete", apiKeyParams, rdb.Idempotent, commitMarkerParams, rdb.Keys("lastUsesKey"))
	touchAPIKeyScript  = loadScript("apikeys/touch", apiKeyParams, rdb.Keys("lastUsesKey"), rdb.Numbers("now"))
)

// ErrAPIKeyNotFound means that no API key has the given ID.
var ErrAPIKeyNotFound = &apierror.Error{Code: apierror.NotFound, Field: "id", Message: "API key not found"}

// APIKey is the record of an API key, which does not contain the key itself.
type APIKey struct {
	ID         string    `json:"-"`
	Name       string    `json:"name"`
	Scopes     []string  `json:"scopes"`
	Digest     []byte    `json:"digest"` // SHA-256
	CreatedAt  time.Time `json:"createdAt"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`
	LastUsedAt time.Time `json:"-"` // set only by ListWithLastUse
}

// APIKeys stores the API keys.
type APIKeys struct {
	db  *rdb.Client
	now func() time.Time
}

// Now returns the time with which APIKey.ExpiresAt must be compared.
func (k *APIKeys) Now() time.Time { return k.now() }

// Create stores key, and sets its CreatedAt.
func (k *APIKeys) Create(ctx context.Context, key *APIKey, markers ...CommitMarker) error {
	markerKeys, err := getBackendMarkerKeys(markers)
	if err != nil {
		return err
	}
	key.CreatedAt = k.now().UTC().Truncate(time.Millisecond)
	record, err := json.Marshal(key)
	if err != nil {
		return err
	}
	reply := k.eval(ctx, key.ID, createAPIKeyScript.NewCall().KeyList("commitMarkerKeys", markerKeys).Arg("record", record).Arg("maxKeys", MaxAPIKeys))
	return checkOK(reply.MapNil(apierror.New(apierror.LimitReached, "API key limit reached (max=%d); revoke unused or expired keys", MaxAPIKeys)))
}

// Delete deletes the key with id.
func (k *APIKeys) Delete(ctx context.Context, id string, markers ...CommitMarker) error {
	markerKeys, err := getBackendMarkerKeys(markers)
	if err != nil {
		return err
	}
	reply := k.eval(ctx, id, deleteAPIKeyScript.NewCall().WaitForReplica().Key("lastUsesKey", apiKeyLastUsesKey).KeyList("commitMarkerKeys", markerKeys))
	return checkOK(reply.MapNil(ErrAPIKeyNotFound))
}

// Touch sets the LastUsedAt of the key with id, if it exists.
func (k *APIKeys) Touch(ctx context.Context, id string) error {
	return checkInteger(k.eval(ctx, id, touchAPIKeyScript.NewCall().Key("lastUsesKey", apiKeyLastUsesKey).Arg("now", k.now())))
}

// Get returns the key with id, or nil.
func (k *APIKeys) Get(ctx context.Context, id string) (*APIKey, error) {
	record, err := k.db.Do(ctx, "hget", apiKeysKey, id).Text()
	if err != nil {
		return nil, rdb.IgnoreNil(err)
	}
	return decodeAPIKey(id, record)
}

// List returns all keys by ID.
func (k *APIKeys) List(ctx context.Context) (map[string]*APIKey, error) {
	records, err := k.db.GetHash(ctx, apiKeysKey)
	if err != nil {
		return nil, err
	}
	keys := make(map[string]*APIKey, len(records))
	for id, record := range records {
		if keys[id], err = decodeAPIKey(id, record); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// ListWithLastUse is like List, but also sets LastUsedAt.
func (k *APIKeys) ListWithLastUse(ctx context.Context) (map[string]*APIKey, error) {
	lastUses, err := k.db.GetHash(ctx, apiKeyLastUsesKey)
	if err != nil {
		return nil, err
	}
	keys, err := k.List(ctx)
	for id, key := range keys {
		if millis, ok := lastUses[id]; ok {
			key.LastUsedAt = parseMillis(millis)
		}
	}
	return keys, err
}

func decodeAPIKey(id, record string) (*APIKey, error) {
	key := &APIKey{ID: id}
	if err := json.Unmarshal([]byte(record), key); err != nil {
		return nil, fmt.Errorf("decode API key %s: %w", id, err)
	}
	return key, nil
}

// eval binds apiKeyParams and runs call.
func (k *APIKeys) eval(ctx context.Context, id string, call *rdb.Call) rdb.Reply {
	return k.db.Eval(ctx, call.Key("apiKeysKey", apiKeysKey).Arg("keyID", id))
}
