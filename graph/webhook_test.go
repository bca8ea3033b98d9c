package graph_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// waitForWebhook returns the first webhook once its state meets condition.
func waitForWebhook(t *testing.T, admin foyertest.Client, condition func(webhook gjson.Result) bool) (webhook gjson.Result) {
	t.Helper()
	foyertest.WaitUntil(t, "the webhook has the expected state", func() bool {
		webhook = admin.MustExecute(`{ admin { webhooks { id url eventTypes pendingCount lastSuccessAt lastError } } }`, nil).Get("admin.webhooks.0")
		return condition(webhook)
	})
	return webhook
}

func hasNoPendingDeliveries(webhook gjson.Result) bool { return webhook.Get("pendingCount").Int() == 0 }

// waitForRetry waits until the only pending delivery has failed failureCount times, and returns when it is due.
func waitForRetry(t *testing.T, redis *foyertest.Redis, webhookID string, failureCount int) (dueAt time.Time) {
	t.Helper()
	key := "foyer:{backend}:webhook:" + webhookID
	foyertest.WaitUntil(t, "the retry is scheduled", func() bool {
		for _, master := range redis.Masters {
			if slices.Contains(master.Client().HVals(t.Context(), key+":failures").Val(), fmt.Sprint(failureCount)) {
				dueAt = time.UnixMilli(int64(master.Client().ZRangeWithScores(t.Context(), key+":due", 0, 0).Val()[0].Score))
			}
		}
		return !dueAt.IsZero()
	})
	return dueAt
}

func TestWebhook_RetriesWithSameIDAndGrowingDelay(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		clock := foyertest.NewClock()
		server := foyertest.StartOnWithClock(t, clock, redis.URL)
		admin, redirectTarget := server.Admin(), foyertest.StartWebhookEndpoint(t, nil)
		var attemptCount atomic.Int32
		endpoint := foyertest.StartWebhookEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", redirectTarget.URL)
			w.WriteHeader([]int{http.StatusInternalServerError, http.StatusTemporaryRedirect, http.StatusNoContent}[attemptCount.Add(1)-1])
		})
		server.SignUp("earlier")
		id, secret := admin.CreateWebhook(endpoint.URL + "/?token=private")
		ann := server.SignUp("ann")

		for i, expectedDelay := range []time.Duration{5 * time.Second, 10 * time.Second} {
			require.Equal(t, expectedDelay, waitForRetry(t, redis, id, i+1).Sub(clock.Now()))
			failing := waitForWebhook(t, admin, func(webhook gjson.Result) bool { return webhook.Get("lastError").Str != "" })
			assert.EqualValues(t, 1, failing.Get("pendingCount").Int())
			assert.Regexp(t, "status (500|307)", failing.Get("lastError").Str)
			clock.Advance(expectedDelay)
		}
		recovered := waitForWebhook(t, admin, hasNoPendingDeliveries)
		assert.Equal(t, gjson.Null, recovered.Get("lastError").Type)
		assert.True(t, clock.Now().Equal(recovered.Get("lastSuccessAt").Time()))

		events := admin.ListEvents()
		event, signatures := events[len(events)-1], map[string]bool{}
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		for _, delivery := range endpoint.ListDeliveries() {
			assert.Equal(t, event.Get("id").Str, delivery.ID())
			assert.NoError(t, verifier.Verify([]byte(delivery.Body), delivery.Header))
			assert.JSONEq(t, fmt.Sprintf(`{"type": "account.created", "timestamp": %q, "data": {"accountId": %q, "actor": "user:%[2]s"}}`,
				event.Get("occurredAt").Time().Format(time.RFC3339Nano), ann.ID), delivery.Body)
			signatures[delivery.Header.Get("Webhook-Signature")] = true
		}
		assert.Len(t, signatures, 3)
		assert.Empty(t, redirectTarget.ListDeliveries())
		assert.NotContains(t, server.Log(), "token=private")
	})
}

func TestWebhook_DropsDeliveryAfterThreeDays(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := foyertest.StartWithClock(t, clock)
	endpoint := foyertest.StartWebhookEndpoint(t, http.NotFound)
	id, _ := server.Admin().CreateWebhook(endpoint.URL)
	server.SignUp("ann")
	waitForRetry(t, server.Redis, id, 1)
	clock.Advance(72*time.Hour - time.Second)
	waitForRetry(t, server.Redis, id, 2)
	clock.Advance(time.Minute)
	waitForWebhook(t, server.Admin(), hasNoPendingDeliveries)
	assert.Len(t, endpoint.ListDeliveries(), 3)
	assert.Len(t, server.Admin().ListEvents(), 2, "the feed keeps the event")
}

func TestWebhook_StalledEndpointDelaysNoOther(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		const accountCount = 300 // more than one batch, and than the concurrent deliveries
		server, _ := foyertest.StartOn(t, redis.URL), foyertest.StartOn(t, redis.URL)
		admin := server.Admin()
		stalled := foyertest.StartWebhookEndpoint(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
		creations, deletions := foyertest.StartWebhookEndpoint(t, nil), foyertest.StartWebhookEndpoint(t, nil)
		stalledID, _ := admin.CreateWebhook(stalled.URL, "account.created")
		admin.CreateWebhook(creations.URL, "account.created")
		admin.CreateWebhook(deletions.URL, "account.deleted", "account.disabled")
		file := "id,username,email,passwordHash\n"
		for i := range accountCount {
			file += fmt.Sprintf("%d,user%[1]d,user%[1]d@example.com,!\n", i)
		}
		foyertest.MustRunCommand(t, file, "accounts", "import", "--redis-url="+redis.URL)
		admin.MustMutate("", `purgeAccount(id: "7")`, nil)

		accountIDs := map[string]bool{}
		foyertest.WaitUntil(t, "every creation is delivered", func() bool {
			for _, delivery := range creations.ListDeliveries() {
				accountIDs[gjson.Get(delivery.Body, "type").Str+gjson.Get(delivery.Body, "data.accountId").Str] = true
			}
			return len(accountIDs) >= accountCount
		})
		assert.JSONEq(t, `{"accountId": "7", "actor": "admin_key"}`, gjson.Get(deletions.WaitForDeliveries(1)[0].Body, "data").Raw)
		assert.Len(t, accountIDs, accountCount)
		waitForWebhook(t, admin, func(webhook gjson.Result) bool { return webhook.Get("pendingCount").Int() == accountCount })

		admin.MustMutate(`$id: ID!`, `deleteWebhook(id: $id)`, foyertest.Vars{"id": stalledID})
		assert.Empty(t, redis.ListKeys("*"+stalledID+"*"))
		assert.Equal(t, "NOT_FOUND", admin.Mutate(`$id: ID!`, `deleteWebhook(id: $id)`, foyertest.Vars{"id": stalledID}).ErrorCode())
	})
}

func TestWebhook_DeliversDeletionAtMaxMemory(t *testing.T) {
	t.Parallel()
	server, endpoint := startServer(t), foyertest.StartWebhookEndpoint(t, nil)
	ann := server.SignUp("ann")
	server.Admin().CreateWebhook(endpoint.URL)
	for _, master := range server.Redis.Masters {
		require.NoError(t, master.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	}
	server.Admin().MustMutate(`$id: ID!`, `purgeAccount(id: $id)`, foyertest.Vars{"id": ann.ID})
	assert.Equal(t, "account.deleted", gjson.Get(endpoint.WaitForDeliveries(1)[0].Body, "type").Str)
}

func TestCreateWebhook_RejectsInvalidInputAndExcessWebhooks(t *testing.T) {
	t.Parallel()
	admin, endpoint := startServer(t).Admin(), foyertest.StartWebhookEndpoint(t, nil)
	create := func(url string, eventTypes any) foyertest.Response {
		return admin.Mutate(`$input: CreateWebhookInput!`, `createWebhook(input: $input)`, foyertest.Vars{"input": foyertest.Vars{"url": url, "eventTypes": eventTypes}})
	}
	assert.Equal(t, "url", create("/hooks", nil).FirstError().Get("field").Str)
	assert.Equal(t, "eventTypes", create(endpoint.URL, []string{}).FirstError().Get("field").Str)
	assert.Equal(t, "eventTypes", create(endpoint.URL, "account.create").FirstError().Get("field").Str)
	for range 20 {
		admin.CreateWebhook(endpoint.URL, "account.deleted")
	}
	assert.Equal(t, "LIMIT_REACHED", create(endpoint.URL, nil).ErrorCode())
}
