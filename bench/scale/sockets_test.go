//go:build linux

package scale

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	historySubscription  = `subscription { historyChanged { entry { documentId title operatedAt } } }`
	presenceSubscription = `subscription { presenceChanged { id online } }`

	// eventTimeout limits the wait for an event whose mutation has already returned.
	eventTimeout = 10 * time.Second
)

// eventReader reads a socket continuously, as a real client does, so that it
// responds to the server's pings.
type eventReader struct {
	messages chan []byte
	err      error // why reading stopped; valid once messages is closed
}

// startEventReader reads socket, with no idle timeout, until it closes or ctx is done.
func startEventReader(ctx context.Context, socket *foyertest.Socket) *eventReader {
	r := &eventReader{messages: make(chan []byte, 1)}
	go func() {
		defer close(r.messages)
		for {
			var message []byte
			if _, message, r.err = socket.Read(ctx); r.err != nil {
				return
			}
			select {
			case r.messages <- message:
			case <-ctx.Done():
				r.err = ctx.Err()
				return
			}
		}
	}()
	return r
}

// expectEvent returns an error unless the next message arrives within eventTimeout and has
// the expected value at path in its data. If the socket has closed, the error contains the
// close code and reason.
func (r *eventReader) expectEvent(path string, expected any) error {
	select {
	case message, ok := <-r.messages:
		if !ok {
			return fmt.Errorf("socket closed before an event with %s=%v: %w", path, expected, r.err)
		}
		if gjson.GetBytes(message, "payload.data."+path).Value() != expected {
			return fmt.Errorf("expected an event with %s=%v, received %s", path, expected, message)
		}
		return nil
	case <-time.After(eventTimeout):
		return fmt.Errorf("no event with %s=%v within %s", path, expected, eventTimeout)
	}
}

// BenchmarkSockets measures event delivery between servers: each user has both
// subscriptions on one server, and sends mutations to the other.
func BenchmarkSockets(b *testing.B) {
	const socketCount, writerCount, maxFriends = 10_000, 8, 5000
	node := startRedis(b)
	mutationServer, socketServer := startFoyer(b, node.URL()), startFoyer(b, node.URL())
	users := createUsers(b, mutationServer, "--redis-url="+node.URL(), socketCount)

	initialBytes, _ := readResidentBytes(b, socketServer)
	readers := make([]*eventReader, socketCount)
	for i, user := range users {
		socket := user.WithServer(socketServer.Server).Subscribe(historySubscription)
		socket.StartSubscription("2", presenceSubscription)
		socket.Sync()
		readers[i] = startEventReader(b.Context(), socket)
	}

	var latenciesByWriter [writerCount]latencySamples
	writers, ctx := errgroup.WithContext(b.Context())
	start := time.Now()
	for w := range writerCount {
		writers.Go(func() (err error) {
			for i := w; i < socketCount && ctx.Err() == nil; i += writerCount {
				latenciesByWriter[w].measure(func() {
					users[i].MustExecute(recordMutation, foyertest.Vars{"id": "a"})
					err = readers[i].expectEvent("historyChanged.entry.documentId", "a")
				})
				if err != nil {
					return fmt.Errorf("socket %d: %w", i, err)
				}
			}
			return nil
		})
	}
	require.NoError(b, writers.Wait())
	b.ReportMetric(socketCount/time.Since(start).Seconds(), "writes/s")
	historyLatencies := slices.Concat(latenciesByWriter[:]...)
	b.ReportMetric(historyLatencies.percentileMillis(50), "history-p50-ms")
	b.ReportMetric(historyLatencies.percentileMillis(99), "history-p99-ms")
	_, peakBytes := readResidentBytes(b, socketServer)
	b.ReportMetric((peakBytes-initialBytes)/socketCount/1000, "peak-KB/socket")
	b.ReportMetric(readRedisInfo(b, node, "Clients", "connected_clients"), "redis-connections")

	// Presence fan-out: the time until the last of maxFriends friends receives the event.
	publisher := mutationServer.SignUp("publisher")
	publisher.AddFriend(users[:maxFriends]...)
	var presenceLatencies latencySamples
	for round := range 20 {
		isOffline := round%2 == 0
		presenceLatencies.measure(func() {
			publisher.MustExecute(`mutation ($isOffline: Boolean) { updateProfile(input: {appearOffline: $isOffline}) { errors { code } } }`, foyertest.Vars{"isOffline": isOffline})
			for i, reader := range readers[:maxFriends] {
				require.NoError(b, reader.expectEvent("presenceChanged.online", !isOffline), "round %d, socket %d", round, i)
			}
		})
	}
	b.ReportMetric(presenceLatencies.percentileMillis(50), "presence-to-5000-ms")
}
