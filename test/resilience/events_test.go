package resilience

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestCrash_KeepsEventsAndDeliveriesConsistentWithChanges(t *testing.T) {
	t.Parallel()
	dir := createShortTempDir(t)
	flags := withFastHashFlags("--data-dir="+dir, "--rate-limit=all=off")
	server, endpoint := foyertest.StartProcess(t, "", flags...), foyertest.StartWebhookEndpoint(t, nil)
	server.Admin().CreateWebhook(endpoint.URL)
	var currentAdmin atomic.Pointer[foyertest.Client]
	currentAdmin.Store(new(server.Admin()))

	var mu sync.Mutex
	var acknowledged []string // "TYPE ACCOUNT_ID"
	tryMutation := func(eventType, accountID, field string) (string, bool) {
		response, err := currentAdmin.Load().TryExecute(`mutation { result: `+field+` }`, nil)
		if err != nil || response.ErrorCode() != "" {
			return "", false
		}
		accountID += response.Get("result.account.id").Str
		mu.Lock()
		defer mu.Unlock()
		acknowledged = append(acknowledged, eventType+" "+accountID)
		return accountID, true
	}
	changes := startWorkload(t, 8, func(worker, iteration int) bool {
		id, ok := tryMutation("account.created", "", fmt.Sprintf(
			`register(input: {username: "u%d-%d", email: "u%[1]d-%[2]d@example.com", password: %q}) { account { id } errors { code } }`, worker, iteration, foyertest.Password))
		if ok && iteration%2 == 0 {
			_, ok = tryMutation("account.deleted", id, `purgeAccount(id: "`+id+`") { errors { code } }`)
		}
		return ok
	})
	for range 4 {
		changes.waitForSuccesses(30)
		redisPID := getRedisPID(t, dir)
		require.NoError(t, syscall.Kill(redisPID, syscall.SIGKILL))
		foyertest.WaitUntil(t, "the Redis process has exited", func() bool { return hasExited(redisPID) })
		changes.waitForSuccesses(30)
		server.Kill()
		server = foyertest.StartProcess(t, "", flags...)
		currentAdmin.Store(new(server.Admin()))
	}
	changes.stop()

	// Replaying the feed yields exactly the accounts that exist, including those whose change was not acknowledged.
	var existingIDs []string
	for line := range strings.Lines(foyertest.MustRunCommand(t, "", "accounts", "export", "--data-dir="+dir)) {
		existingIDs = append(existingIDs, gjson.Get(line, "id").Str)
	}
	slices.Sort(existingIDs)
	var events []gjson.Result
	foyertest.WaitUntil(t, "the feed matches the accounts", func() bool {
		events = server.Admin().ListEvents()[1:] // The first is the webhook's creation.
		balances := map[string]int{}
		for _, event := range events {
			balances[event.Get("accountId").Str] += map[string]int{"account.created": 1, "account.deleted": -1}[event.Get("type").Str]
		}
		maps.DeleteFunc(balances, func(_ string, balance int) bool { return balance == 0 })
		return slices.Equal(existingIDs, slices.Sorted(maps.Keys(balances)))
	})

	reported, changesByEventID := map[string]int{}, map[string]string{}
	for _, event := range events {
		change := event.Get("type").Str + " " + event.Get("accountId").Str
		reported[change]++
		changesByEventID[event.Get("id").Str] = change
	}
	assert.Len(t, reported, len(events), "a change has several events")
	assert.Subset(t, slices.Collect(maps.Keys(reported)), acknowledged)

	delivered := map[string]string{}
	foyertest.WaitUntil(t, "every event is delivered", func() bool {
		for _, delivery := range endpoint.ListDeliveries() {
			delivered[delivery.ID()] = gjson.Get(delivery.Body, "type").Str + " " + gjson.Get(delivery.Body, "data.accountId").Str
		}
		return len(delivered) >= len(events)
	})
	assert.Equal(t, changesByEventID, delivered)
	t.Logf("%d acknowledged changes, %d events, %d deliveries", len(acknowledged), len(events), len(endpoint.ListDeliveries()))
}
