package graph_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	historyEntryFields  = `id documentId operation operatedAt title metadata`
	historySubscription = `subscription { historyChanged { kind documentId entry { ` + historyEntryFields + ` } } }`
)

func TestHistoryChanged_IsDeliveredAcrossServers(t *testing.T) {
	t.Parallel()
	serverA := startServer(t)
	serverB := startServerOn(t, serverA.Redis.URL)
	ann := serverA.SignUp("ann")
	socket := ann.WithServer(serverB).Subscribe(historySubscription)
	bob := serverB.SignUp("bob")
	bobSocket := bob.Subscribe(historySubscription)

	for _, input := range []foyertest.Vars{
		{"documentId": "文档", "operation": "view"},
		{"documentId": "文档", "operation": "edit", "title": "Plan\n\"B\"", "metadata": foyertest.Vars{"n": int64(9007199254740993)}},
		{"documentId": "文档", "operation": "view"},
		{"documentId": "文档", "operation": "view", "title": nil, "metadata": nil},
	} {
		entryJSON := ann.MustExecute(`mutation ($input: RecordOperationInput!) { recordOperation(input: $input) { entry { `+historyEntryFields+` } } }`,
			foyertest.Vars{"input": input}).Get("recordOperation.entry").Raw
		assert.Equal(t, `{"kind":"RECORDED","documentId":"文档","entry":`+entryJSON+`}`, socket.Next().Get("historyChanged").Raw)
	}
	ann.MustExecute(`mutation {
		a: removeHistoryEntry(documentId: "never recorded") { errors { code } }
		b: removeHistoryEntry(documentId: "文档") { errors { code } }
		clearHistory { errors { code } }
	}`, nil)
	assert.Equal(t, `{"kind":"REMOVED","documentId":"文档","entry":null}`, socket.Next().Get("historyChanged").Raw)
	assert.Equal(t, `{"kind":"CLEARED","documentId":null,"entry":null}`, socket.Next().Get("historyChanged").Raw)

	// Events arrive in order, so one of ann's events would precede this one.
	recordViews(t, bob, "sentinel")
	assert.Equal(t, "sentinel", receiveDocumentID(bobSocket))
}

// receiveDocumentID returns the documentId of the next historyChanged event.
func receiveDocumentID(source eventSource) string {
	return source.Next().Get("historyChanged.documentId").Str
}

func TestHistoryChanged_DeliversAllEventsInOrder(t *testing.T) {
	t.Parallel()
	for name, startRedis := range map[string]func(*testing.T) string{
		"node":     func(t *testing.T) string { return redistest.StartNode(t).URL() + "/3" },
		"sentinel": func(t *testing.T) string { return redistest.StartSentinel(t).URL() },
		"cluster":  func(t *testing.T) string { return redistest.StartCluster(t).URL() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redisURL := startRedis(t)
			serverA, serverB := startServerOn(t, redisURL), startServerOn(t, redisURL)
			for i := range 6 { // Enough users to cover every master of the cluster.
				user := serverA.SignUp(fmt.Sprint("user", i))
				socket, events := user.WithServer(serverB).Subscribe(historySubscription), user.WithServer(serverB).OpenEventStream(historySubscription)
				documents := []string{"a", "b", "a", "c"}
				recordViews(t, user, documents...)
				for _, document := range documents {
					assert.Equal(t, document, receiveDocumentID(socket))
					assert.Equal(t, document, receiveDocumentID(events))
				}
			}
		})
	}
}

func TestHistoryChanged_IsIsolatedPerRedisDatabase(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	production := startServerOn(t, node.URL())
	ann := production.SignUp("ann")
	for _, key := range node.Client().Keys(t.Context(), "*").Val() {
		require.NoError(t, node.Client().Copy(t.Context(), key, key, 1, false).Err())
	}
	staging := foyertest.StartOn(t, node.URL()+"/1")
	socket := ann.WithServer(staging).Subscribe(historySubscription)
	recordViews(t, ann, "production")
	recordViews(t, ann.WithServer(staging), "staging")
	assert.Equal(t, "staging", receiveDocumentID(socket))
}

func TestHistoryChanged_IsPublishedOnceAfterLostReply(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	ann := startServerOn(t, proxy.URL()).SignUp("ann")
	recordViews(t, ann, "loads the script")
	socket := ann.Subscribe(historySubscription)

	proxy.DropReplyTo("resent")
	recordViews(t, ann, "resent", "next")
	require.Equal(t, 1, proxy.DroppedCount())
	assert.Equal(t, "resent", receiveDocumentID(socket))
	assert.Equal(t, "next", receiveDocumentID(socket))
}

func TestMutations_SucceedWithoutPublishPermission(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	require.NoError(t, node.Client().ACLSetUser(t.Context(), "foyer", "on", ">secret", "~*", "+@all", "resetchannels").Err())
	ann := startServerOn(t, "redis://foyer:secret@"+node.Addr()).SignUp("ann")
	recordViews(t, ann, "a")
	ann.MustExecute(`mutation { clearHistory { errors { code } } logout { errors { code } } }`, nil)
}

// timeoutBeforeRecheck is shorter than the 5 s between a connection's periodic session checks,
// so a close within it was not caused by that fallback.
const timeoutBeforeRecheck = 4 * time.Second

func TestSubscription_ClosesOnSessionRevocation(t *testing.T) {
	t.Parallel()
	serverA := startServer(t, "--max-sessions-per-user=2")
	serverB := startServerOn(t, serverA.Redis.URL)
	executeField := func(client foyertest.Client, field string) {
		client.MustExecute(`mutation { `+field+` { errors { code } } }`, nil)
	}
	quotedPassword := strconv.Quote(foyertest.Password)

	for cause, revokeSession := range map[string]func(client foyertest.Client){
		"logout": func(client foyertest.Client) { executeField(client, "logout") },
		"revoke": func(client foyertest.Client) {
			id := client.MustExecute(`{ me { sessions { id } } }`, nil).Get("me.sessions.0.id").Raw
			executeField(client.MustLogin(client.Username), "revokeSession(id: "+id+")")
		},
		"others": func(client foyertest.Client) { executeField(client.MustLogin(client.Username), "revokeOtherSessions") },
		"limit":  func(client foyertest.Client) { client.MustLogin(client.Username).MustLogin(client.Username) },
		"delete": func(client foyertest.Client) { executeField(client, "deleteAccount(password: "+quotedPassword+")") },
		"disable": func(client foyertest.Client) {
			executeField(serverA.Admin(), `setAccountDisabled(id: "`+client.ID+`", disabled: true)`)
		},
		"purge": func(client foyertest.Client) { executeField(serverA.Admin(), `purgeAccount(id: "`+client.ID+`")`) },
	} {
		user := serverA.SignUp("user_" + cause)
		socket, events := user.WithServer(serverB).Subscribe(historySubscription), user.WithServer(serverB).OpenEventStream(historySubscription)
		revokeSession(user)
		_, err := socket.Receive(timeoutBeforeRecheck)
		assert.EqualValues(t, 4401, websocket.CloseStatus(err), cause)
		assert.Equal(t, "UNAUTHENTICATED", events.Next().ErrorCode(), cause)
		eventName, _ := events.Receive()
		assert.Equal(t, "complete", eventName, cause)
	}
}

func TestSubscription_SurvivesLogoutOfAnotherSession(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	socket := ann.Subscribe(historySubscription)
	ann.MustLogin("ann").MustExecute(logoutMutation, nil)
	recordViews(t, ann, "a")
	assert.Equal(t, "a", receiveDocumentID(socket))
}

func TestSubscription_ClosesOnSessionExpiryOrEviction(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--session-lifetime=2s", "--session-idle=2s", "--max-sessions=1"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			clock := foyertest.NewClock()
			server := startServerWithClock(t, clock, flag)
			ann := server.SignUp("ann")
			socket := ann.Subscribe(historySubscription)
			clock.Advance(2 * time.Second)
			server.SignUp("bob")
			_, err := socket.Receive(timeoutBeforeRecheck)
			assert.EqualValues(t, 4401, websocket.CloseStatus(err))
			assert.False(t, ann.IsSignedIn())
		})
	}
}

func TestSubscription_DetectsSessionDeletedWithoutEvent(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startServerWithClock(t, clock)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	idleSocket, activeSocket := ann.Subscribe(historySubscription), bob.Subscribe(historySubscription)
	for _, master := range server.Redis.Masters {
		for _, key := range master.Client().Keys(t.Context(), "*:sess:*").Val() {
			require.NoError(t, master.Client().Del(t.Context(), key).Err())
		}
	}
	require.False(t, bob.IsSignedIn())
	clock.Advance(2 * time.Second) // A connection caches a successful session check for 1 s.
	requireSuccess(t, recordOperation(server.Admin(), foyertest.Vars{"accountId": bob.ID, "documentId": "secret", "operation": "view"}))
	assert.Equal(t, 4401, activeSocket.WaitForClose())
	assert.Equal(t, 4401, idleSocket.WaitForClose())
}

func TestSubscription_ClosesOnPubSubFailure(t *testing.T) {
	t.Parallel()
	for name, injectFault := range map[string]func(*testing.T, *redistest.Server) (restore func()){
		"connection closed": func(t *testing.T, node *redistest.Server) func() {
			require.NoError(t, node.Client().ClientKillByFilter(t.Context(), "TYPE", "pubsub").Err())
			return func() {}
		},
		"process suspended": func(_ *testing.T, node *redistest.Server) func() { node.Suspend(); return node.Resume },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := redistest.StartNode(t)
			ann := startServerOn(t, node.URL()).SignUp("ann")
			socket, events := ann.Subscribe(historySubscription), ann.OpenEventStream(historySubscription)

			restore := injectFault(t, node)
			assert.Equal(t, 1013, socket.WaitForClose())
			eventName, _ := events.Receive()
			assert.Empty(t, eventName, "the stream must end without a complete event, so that the client reconnects")
			restore()

			socket = ann.Subscribe(historySubscription)
			recordViews(t, ann, "after")
			assert.Equal(t, "after", receiveDocumentID(socket))
		})
	}
}

func TestSubscribe_ReturnsRetryableErrorDuringRedisOutage(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	ann := startServerOn(t, node.URL()).SignUp("ann")
	node.Stop()
	socket := dialAndSendInit(t, ann, foyertest.TransportWS, nil)
	assert.Equal(t, 1013, socket.WaitForClose())
	assertEventStreamRetryable(t, ann)
}

func TestSubscriptions_ShareOneRedisConnection(t *testing.T) {
	t.Parallel()
	node := redistest.StartNode(t)
	server := startServerOn(t, node.URL())
	var sockets []*foyertest.Socket
	for i := range 5 {
		user := server.SignUp(fmt.Sprint("user", i))
		sockets = append(sockets, user.Subscribe(historySubscription), user.Subscribe(historySubscription))
	}
	clientList, err := node.Client().Do(t.Context(), "client", "list", "type", "pubsub").Text()
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(clientList, " sub=0 "), clientList) // The other pub/sub connection registers the server.

	countChannels := func() int {
		names, err := node.Client().PubSubShardChannels(t.Context(), "*").Result()
		require.NoError(t, err)
		return len(names)
	}
	assert.Equal(t, 5, countChannels())
	for _, socket := range sockets {
		require.NoError(t, socket.CloseNow())
	}
	foyertest.WaitUntil(t, "every channel is unsubscribed", func() bool { return countChannels() == 0 })
}

func TestSubscription_DisconnectsSlowConsumerWithoutBlockingOthers(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	// The aliases make each result large, so that the kernel's socket buffers fill quickly.
	slowSocket := ann.Subscribe(`subscription { historyChanged { entry { ` + foyertest.RepeatTemplate(7, "m#: metadata ") + `} } }`)
	fastSocket := ann.Subscribe(`subscription { historyChanged { documentId } }`)

	const writeCount = 1500 // Each event has 4 KB of metadata.
	for i := range writeCount {
		input := foyertest.Vars{"documentId": "a", "operation": "edit"}
		if i == 0 {
			input["metadata"] = foyertest.Vars{"text": strings.Repeat("x", 4000)}
		}
		requireSuccess(t, recordOperation(ann, input))
		require.Equal(t, "a", receiveDocumentID(fastSocket))
	}
	var receivedCount int
	var err error
	for ; err == nil; receivedCount++ {
		_, err = slowSocket.Receive(foyertest.DefaultTimeout)
	}
	assert.Less(t, receivedCount, writeCount)
	// The code is -1 if writing the close frame timed out.
	assert.Contains(t, []websocket.StatusCode{1013, -1}, websocket.CloseStatus(err))
	waitForMetric(t, server, `foyer_sockets_dropped_total{reason="slow"}`, 1)
}
