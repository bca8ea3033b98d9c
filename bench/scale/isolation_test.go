//go:build linux

package scale

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	attackConnections = 64
	attackSockets     = 64
	attackDuration    = 5 * time.Second
	// sendRequests replaces uniqueMarker in a query with a counter, so that every document misses the caches.
	uniqueMarker = "UNIQUE00000000"
)

// attack is an expensive request that one account sends repeatedly.
type attack struct {
	name, query string
	vars        foyertest.Vars
	// pipelineDepth requests are sent before any response is read. If it is negative, no response is read.
	pipelineDepth int
}

func listAttacks(friendIDs []string) []attack {
	repeat, metadata := foyertest.RepeatTemplate, foyertest.Vars{"k": strings.Repeat("v", 4000)}
	largestResponse := `{ me { history(first: 100) { nodes { ` + repeat(20, "m#: metadata ") + ` } } } }`
	var profiles strings.Builder
	for i, ids := range slices.Collect(slices.Chunk(friendIDs, 100))[:49] {
		fmt.Fprintf(&profiles, `a%d: profiles(ids: ["%s"]) { id online } `, i, strings.Join(ids, `","`))
	}
	return []attack{
		{name: "largest-response", query: largestResponse},
		{name: "unread-responses", query: largestResponse, pipelineDepth: -1},
		{name: "full-pages", query: `{ me { history(first: 100) { nodes { title metadata } } } }`},
		{name: "unqueued-pages", query: `{ me { history(first: 2) { nodes { metadata } } } }`},
		{name: "history-filters", query: `{ me { ` + repeat(100, `a#: history(matching: "a b#") { totalCount } `) + ` } }`},
		{name: "history-rereads", query: `mutation { ` + repeat(100, `a#: updateProfile(input: {}) { account { history(matching: "zzzz") { totalCount } } } `) + ` }`},
		{name: "friend-filters", query: `{ ` + repeat(100, `a#: me { friends(matching: "shizhx#", online: false) { totalCount } } `) + ` }`},
		{name: "one-friend-filter", query: `{ me { friends(matching: "shizhx", online: false) { totalCount } } }`},
		{name: "repeated-list", query: `{ me { a: friends(first: 1) { totalCount } b: friends(first: 1) { totalCount } } }`},
		{name: "profiles", query: `{ ` + profiles.String() + ` }`},
		{name: "writes", query: `mutation ($m: JSONObject) { ` + repeat(100, `a#: recordOperation(input: {documentId: "#", operation: "edit", metadata: $m}) { errors { code } } `) + ` }`,
			vars: foyertest.Vars{"m": metadata}},
		{name: "unqueued-writes", query: `mutation { ` + repeat(3, `a#: recordOperation(input: {documentId: "#", operation: "edit"}) { __typename } `) + ` }`},
		{name: "large-variable", query: `mutation ($m: JSONObject) { ` + repeat(100, `a#: updateProfile(input: {attributes: $m}) { errors { code } } `) + ` }`,
			vars: foyertest.Vars{"m": foyertest.Vars{"k": slices.Repeat([]any{foyertest.Vars{"key": "a value of 30 characters ....."}}, 4900)}}},
		{name: "completions", query: `{ ` + repeat(50, `a#: complete(prefix: "sa#nta", limit: 50) { text highlights { start length } } `) + ` } #` + uniqueMarker},
		{name: "introspection", query: `{ __schema { mutationType { fields { ` + repeat(100, `a#: type { ofType { fields { name description isDeprecated type { kind ofType { kind name ofType { kind } } } } } } `) + ` } } } }`},
		{name: "introspection-aliases", query: `{ ` + repeat(24, `a#: __schema { types { fields { name description isDeprecated } } } `) + ` }`},
		{name: "new-documents", query: `{ ` + strings.Repeat("me { id } ", 2400) + ` } #` + uniqueMarker},
		{name: "new-small-documents", query: `{ ...f0 } #` + uniqueMarker + "\n" + buildNestedFragments(10)},
		{name: "pipelined", query: `{ __typename }`, pipelineDepth: 200},
		{name: "pipelined-cached", query: `{ complete(prefix: "s") { text } }`, pipelineDepth: 200},
	}
}

// buildNestedFragments returns fragment definitions in which f0 expands to 2^depth fields.
func buildNestedFragments(depth int) (text string) {
	for i := range depth {
		text += fmt.Sprintf("fragment f%d on Query { ...f%d ...f%[2]d } ", i, i+1)
	}
	return text + fmt.Sprintf("fragment f%d on Query { __typename }", depth)
}

// BenchmarkIsolation measures one user's history latency while another account sends the most
// expensive requests that the limits allow, with the maximum number of sockets and subscriptions.
func BenchmarkIsolation(b *testing.B) {
	node := startRedis(b)
	setupServer := startFoyer(b, node.URL())
	runCommand(b, "terms", "import", "--redis-url="+node.URL(), writeTermsFile(b, loadTerms(b, 100_000)[:100_000]))
	attacker, victim := setupServer.SignUp("attacker"), setupServer.SignUp("victim")
	friendIDs := foyertest.AddFriends(b, node.URL(), attacker.ID, 5000, strings.Repeat("是 长 ", 15))
	fillHistory(victim, 100)
	setupServer.Stop()

	for _, a := range listAttacks(friendIDs) {
		b.Run(a.name, func(b *testing.B) {
			s := foyertest.StartProcess(b, node.URL(), "--redis-timeout=900ms") // the default, which foyertest overrides
			attacker, victim := attacker.WithServer(s.Server), victim.WithServer(s.Server)
			attacker.FillHistory(strings.Repeat("a 长 ", 128))
			sample := attacker.Execute(a.query, a.vars)
			require.True(b, sample.Get("@this").IsObject(), "expected a response with data, received: %.300s", sample.Body)

			// Two connections write throughout, so that the subscriptions are never idle.
			write := attack{query: `mutation { recordOperation(input: {documentId: "0", operation: "edit"}) { __typename } }`}
			attacker.MustExecute(write.query, nil)

			ctx, cancel := context.WithCancel(b.Context())
			defer cancel()
			var workers sync.WaitGroup
			var requestCount, eventCount atomic.Int64
			for range attackSockets {
				workers.Go(func() { receiveEvents(ctx, s.URL, attacker.Token, &eventCount) })
			}
			foyertest.WaitUntil(b, "every subscription has started", func() bool {
				return s.GetMetric(`foyer_graphql_requests_total{field="historyChanged"}`) == 3*attackSockets
			})
			time.AfterFunc(attackDuration, cancel)
			for i := range attackConnections {
				if i < 2 {
					workers.Go(func() { sendRequests(ctx, attacker, write, new(atomic.Int64)) })
				} else {
					workers.Go(func() { sendRequests(ctx, attacker, a, &requestCount) })
				}
			}
			latencies := measureDuring(func() {
				assert.Len(b, victim.Execute(`{ me { history { nodes { id title operatedAt } } } }`, nil).Get("me.history.nodes").Array(), 20)
			}, workers.Wait)

			_, peakBytes := readResidentBytes(b, s)
			b.ReportMetric(latencies.percentileMillis(50), "p50-ms")
			b.ReportMetric(latencies.percentileMillis(99), "p99-ms")
			b.ReportMetric(peakBytes/(1<<20), "peak-MiB")
			b.ReportMetric(float64(requestCount.Load())/attackDuration.Seconds(), "attacks/s")
			b.ReportMetric(float64(eventCount.Load())/attackDuration.Seconds(), "events/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// sendRequests repeats an attack on one connection until ctx is done.
func sendRequests(ctx context.Context, c foyertest.Client, a attack, requestCount *atomic.Int64) {
	conn := c.DialTCP()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	batchSize := max(a.pipelineDepth, 1)
	batch := bytes.Repeat(c.EncodeRequest(a.query, a.vars), batchSize)
	markerIndex := bytes.Index(batch, []byte(uniqueMarker))
	for reader := bufio.NewReaderSize(conn, 64<<10); ; {
		sequence := requestCount.Add(int64(batchSize))
		if markerIndex >= 0 {
			copy(batch[markerIndex:], fmt.Sprintf("%0*d", len(uniqueMarker), sequence))
		}
		if _, err := conn.Write(batch); err != nil || a.pipelineDepth < 0 {
			<-ctx.Done()
			return
		}
		for range batchSize {
			response, err := http.ReadResponse(reader, nil)
			if err != nil {
				return
			}
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
	}
}

// receiveEvents reads one socket with four subscriptions, three of them at the maximum
// event size, until ctx is done. It reconnects if the server closes the socket.
func receiveEvents(ctx context.Context, serverURL, token string, eventCount *atomic.Int64) {
	const subscribe = `{"type":"subscribe","id":"#","payload":{"query":"subscription { %s }"}}` + "\n"
	messages := fmt.Sprintf(`{"type":"connection_init","payload":{"Authorization":%q}}`+"\n", token) +
		fmt.Sprintf(strings.Replace(subscribe, "#", "presence", 1), "presenceChanged { id }") +
		fmt.Sprintf(foyertest.RepeatTemplate(3, strings.Replace(subscribe, "%s", "%[1]s", 1)), "historyChanged { entry { "+foyertest.RepeatTemplate(7, "m#: metadata ")+" } }")
	for ctx.Err() == nil {
		socket, _, err := websocket.Dial(ctx, serverURL+"/graphql", &websocket.DialOptions{Subprotocols: []string{foyertest.TransportWS}}) //nolint:bodyclose // Dial closes it.
		if err != nil {
			continue
		}
		for message := range strings.Lines(messages) {
			err = socket.Write(ctx, websocket.MessageText, []byte(message))
		}
		for err == nil {
			var message io.Reader
			if _, message, err = socket.Reader(ctx); err == nil {
				_, err = io.Copy(io.Discard, message)
				eventCount.Add(1)
			}
		}
		_ = socket.CloseNow()
	}
}
