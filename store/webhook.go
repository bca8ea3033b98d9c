package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// MaxWebhooks limits the webhooks.
const MaxWebhooks = 20

// The fields of a webhook's hash.
const (
	webhookURLField           = "url"
	webhookEventTypesField    = "eventTypes"
	webhookCreatedAtField     = "createdAt"
	webhookCursorField        = "cursor"
	webhookLastSuccessAtField = "lastSuccessAt"
	webhookLastErrorField     = "lastError"
)

var (
	webhookRecordParams = rdb.Join(rdb.Keys("webhookKey", "webhookIDsKey", "secretsKey"), rdb.Idempotent, commitMarkerParams, rdb.Strings("webhookID", "secretField"))

	createWebhookScript = loadScript("webhooks/create", webhookRecordParams,
		rdb.Keys("sequenceKey"), rdb.StringLists("fields"), rdb.Strings("sealedSecret"), rdb.Numbers("maxWebhooks"))
	deleteWebhookScript     = loadScript("webhooks/delete", webhookRecordParams, jobScheduleParams)
	updateWebhookScript     = loadScript("webhooks/update", rdb.Keys("webhookKey"), rdb.StringLists("fields"))
	enqueueDeliveriesScript = loadScript("webhooks/enqueue", rdb.Keys("webhookKey", "scheduleKey"),
		rdb.StringLists("entryIDs"), rdb.Numbers("expectedCursor", "newCursor", "now"))
)

// ErrWebhookNotFound means that no webhook has the given ID.
var ErrWebhookNotFound = &apierror.Error{Code: apierror.NotFound, Field: "id", Message: "webhook not found"}

// Webhook is an endpoint to which events are delivered.
type Webhook struct {
	ID         string
	URL        string
	EventTypes []string // nil selects all
	CreatedAt  time.Time
	// Cursor is the sequence number of the last event that has been enqueued or skipped.
	Cursor        int64
	PendingCount  int
	LastSuccessAt time.Time
	LastError     string // "" if the latest attempt succeeded
}

// Webhooks stores the webhooks. Each has a JobQueue whose stream is the event feed.
type Webhooks struct {
	db  *rdb.Client
	now func() time.Time
}

// Now returns the time of the store's clock.
func (w *Webhooks) Now() time.Time { return w.now() }

// Create stores webhook and its secret. The webhook receives the events that are appended from now on.
func (w *Webhooks) Create(ctx context.Context, webhook Webhook, sealedSecret SealedValue, markers ...CommitMarker) error {
	fields := []string{
		webhookURLField, webhook.URL,
		webhookEventTypesField, strings.Join(webhook.EventTypes, separator),
		webhookCreatedAtField, formatMillis(w.now()),
	}
	call := createWebhookScript.NewCall().
		Key("sequenceKey", eventSequenceKey).
		StringList("fields", fields).
		Arg("sealedSecret", string(sealedSecret)).
		Arg("maxWebhooks", MaxWebhooks)
	return checkOK(w.evalOnRecord(ctx, webhook.ID, call, markers).MapNil(apierror.New(apierror.LimitReached, "webhook limit reached (max=%d)", MaxWebhooks)))
}

// Delete deletes the webhook with id, its secret and its queue.
func (w *Webhooks) Delete(ctx context.Context, id string, markers ...CommitMarker) error {
	call := deleteWebhookScript.NewCall().WaitForReplica().Key("scheduleKey", webhookScheduleKey(id)).Key("failuresKey", webhookFailuresKey(id))
	return checkOK(w.evalOnRecord(ctx, id, call, markers).MapNil(ErrWebhookNotFound))
}

// evalOnRecord binds webhookRecordParams and runs call.
func (w *Webhooks) evalOnRecord(ctx context.Context, id string, call *rdb.Call, markers []CommitMarker) rdb.Reply {
	markerKeys, err := getBackendMarkerKeys(markers)
	if err != nil {
		return rdb.NewErrorReply(err)
	}
	return w.db.Eval(ctx, call.
		Key("webhookKey", webhookKey(id)).
		Key("webhookIDsKey", webhookIDsKey).
		Key("secretsKey", secretsKey).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("webhookID", id).
		Arg("secretField", SecretID{WebhookSecret, id}.String()))
}

// List returns all webhooks, oldest first.
func (w *Webhooks) List(ctx context.Context) ([]Webhook, error) {
	ids, err := w.db.Do(ctx, "smembers", webhookIDsKey).StringSlice()
	if err != nil {
		return nil, err
	}
	pipe := w.db.Pipeline()
	hashes, pendingCounts := make([]*redis.MapStringStringCmd, len(ids)), make([]*redis.IntCmd, len(ids))
	for i, id := range ids {
		hashes[i], pendingCounts[i] = pipe.HGetAll(ctx, webhookKey(id)), pipe.ZCard(ctx, webhookScheduleKey(id))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	var webhooks []Webhook
	for i, id := range ids {
		if fields := hashes[i].Val(); len(fields) > 0 { // Otherwise it has just been deleted.
			webhooks = append(webhooks, decodeWebhook(id, fields, int(pendingCounts[i].Val())))
		}
	}
	slices.SortFunc(webhooks, func(a, b Webhook) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), strings.Compare(a.ID, b.ID)) })
	return webhooks, nil
}

func decodeWebhook(id string, fields map[string]string, pendingCount int) Webhook {
	webhook := Webhook{
		ID: id, URL: fields[webhookURLField], CreatedAt: parseMillis(fields[webhookCreatedAtField]),
		PendingCount: pendingCount, LastError: fields[webhookLastErrorField],
	}
	webhook.Cursor, _ = strconv.ParseInt(fields[webhookCursorField], 10, 64)
	if types, ok := fields[webhookEventTypesField]; ok {
		webhook.EventTypes = strings.Split(types, separator)
	}
	if millis, ok := fields[webhookLastSuccessAtField]; ok {
		webhook.LastSuccessAt = parseMillis(millis)
	}
	return webhook
}

// NewQueue returns the queue of the webhook with id. Its payloads are Events.
func (w *Webhooks) NewQueue(id string) *JobQueue {
	return &JobQueue{
		db: w.db, now: w.now, name: "webhook:" + id, wakeup: make(chan struct{}, 1),
		streamKey: eventFeedKey, scheduleKey: webhookScheduleKey(id), failuresKey: webhookFailuresKey(id), isStreamShared: true,
	}
}

// Enqueue adds the events that have these sequence numbers to webhook's queue, and advances its cursor to newCursor.
// If the stored cursor is not webhook.Cursor, another server has done so, and Enqueue changes nothing and returns false.
func (w *Webhooks) Enqueue(ctx context.Context, webhook Webhook, sequences []int64, newCursor int64) (bool, error) {
	entryIDs := make([]string, len(sequences))
	for i, sequence := range sequences {
		entryIDs[i] = formatEventEntryID(sequence)
	}
	reply := w.db.Eval(ctx, enqueueDeliveriesScript.NewCall().
		Key("webhookKey", webhookKey(webhook.ID)).
		Key("scheduleKey", webhookScheduleKey(webhook.ID)).
		StringList("entryIDs", entryIDs).
		Arg("expectedCursor", webhook.Cursor).
		Arg("newCursor", newCursor).
		Arg("now", w.now()))
	return reply.Bool(), reply.Err()
}

// RecordAttempt sets the LastError of the webhook with id or, if failure is "", clears it and sets LastSuccessAt.
func (w *Webhooks) RecordAttempt(ctx context.Context, id, failure string) error {
	fields := []string{webhookLastErrorField, failure}
	if failure == "" {
		fields = append(fields, webhookLastSuccessAtField, formatMillis(w.now()))
	}
	return checkInteger(w.db.Eval(ctx, updateWebhookScript.NewCall().Key("webhookKey", webhookKey(id)).StringList("fields", fields)))
}
