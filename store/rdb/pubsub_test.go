package rdb

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// disconnected represents a call of onDisconnect among the messages of subscribe.
const disconnected = "(disconnected)"

func subscribe(ctx context.Context, t *testing.T, client *Client, channelName string) <-chan string {
	messages := make(chan string, 1000)
	require.NoError(t, client.Subscribe(ctx, channelName, func(payload string) { messages <- payload }, func() { messages <- disconnected }))
	return messages
}

func publish(t *testing.T, client *Client, channelName, message string) {
	require.NoError(t, client.Direct().SPublish(t.Context(), channelName, message).Err())
}

func receiveMessage(messages <-chan string) string {
	select {
	case message := <-messages:
		return message
	case <-time.After(pollTimeout):
		return "(timeout)"
	}
}

// Workers share a few channels, so that subscribing and unsubscribing overlap in every order.
func TestSubscribe_DeliversMessagesPublishedAfterReturn(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, client *Client) {
		var workers sync.WaitGroup
		for worker := range uint64(8) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(1, worker))
				for iteration := range 100 {
					channelName, expected := fmt.Sprint(random.IntN(6)), fmt.Sprint(worker, iteration)
					ctx, unsubscribe := context.WithCancel(t.Context())
					messages := subscribe(ctx, t, client, channelName)
					publish(t, client, channelName, expected)
					for actual := ""; actual != expected; {
						if actual = receiveMessage(messages); !assert.NotContains(t, actual, "(") {
							break
						}
					}
					unsubscribe()
				}
			})
		}
		workers.Wait()
		assert.Eventually(t, func() bool {
			client.pubSub.mu.Lock()
			defer client.pubSub.mu.Unlock()
			for _, conn := range client.pubSub.connsByAddr {
				if len(conn.channels) > 0 {
					return false
				}
			}
			return true
		}, pollTimeout, pollInterval, "every channel is unsubscribed")
	})
}

func TestSubscribe_SlotMoveDisconnectsOnlyItsSubscribers(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), redistest.StartCluster(t)
	client := openClient(t, cluster.URL(), testTimeout)
	getMasterIndex := func(channelName string) int {
		master, err := client.getMaster(ctx, channelName)
		require.NoError(t, err)
		return slices.IndexFunc(cluster.Masters, func(server *redistest.Server) bool { return server.Addr() == master.Options().Addr })
	}
	movedChannel, otherChannel := "moved", "n"
	for getMasterIndex(otherChannel) != getMasterIndex(movedChannel) {
		otherChannel += "n"
	}
	movedMessages, otherMessages := subscribe(ctx, t, client, movedChannel), subscribe(ctx, t, client, otherChannel)

	target := cluster.Masters[(getMasterIndex(movedChannel)+1)%len(cluster.Masters)].Client()
	slot, targetID := target.ClusterKeySlot(ctx, movedChannel).Val(), target.ClusterMyID(ctx).Val()
	require.NoError(t, target.Do(ctx, "cluster", "setslot", slot, "node", targetID).Err())
	for _, master := range cluster.Masters {
		require.NoError(t, master.Client().Do(ctx, "cluster", "setslot", slot, "node", targetID).Err())
	}
	require.Equal(t, disconnected, receiveMessage(movedMessages))

	// The client's topology is stale, so this subscription is redirected.
	movedMessages = subscribe(ctx, t, client, movedChannel)
	publish(t, client, movedChannel, "first")
	publish(t, client, otherChannel, "second")
	assert.Equal(t, "first", receiveMessage(movedMessages))
	assert.Equal(t, "second", receiveMessage(otherMessages))
}

// The old master still answers PING, but receives no more messages.
func TestSubscribe_DisconnectsFromReplacedMaster(t *testing.T) {
	t.Parallel()
	ctx, group, successor := t.Context(), redistest.StartSentinel(t), redistest.StartNode(t)
	client := openClient(t, group.URL(), 2*time.Second)
	messages := subscribe(ctx, t, client, "channel")

	sentinel := group.Sentinel.Client()
	masters, err := sentinel.Do(ctx, "sentinel", "masters").Slice()
	require.NoError(t, err)
	masterName := masters[0].(map[any]any)["name"]
	host, port, _ := net.SplitHostPort(successor.Addr())
	require.NoError(t, sentinel.Do(ctx, "sentinel", "remove", masterName).Err())
	require.NoError(t, sentinel.Do(ctx, "sentinel", "monitor", masterName, host, port, 1).Err())
	require.NoError(t, group.Master.Client().ClientKillByFilter(ctx, "TYPE", "normal").Err())

	require.Equal(t, disconnected, receiveMessage(messages))
	messages = subscribe(ctx, t, client, "channel")
	publish(t, client, "channel", "message")
	assert.Equal(t, "message", receiveMessage(messages))
}

func TestDisable_RejectsCallsAndDisconnectsSubscribers(t *testing.T) {
	runOnNodeAndCluster(t, func(t *testing.T, client *Client) {
		ctx, errDisabled := t.Context(), apierror.New(apierror.Unavailable, "disabled")
		messages := subscribe(ctx, t, client, "channel")
		client.Disable(errDisabled)
		assert.Equal(t, disconnected, receiveMessage(messages))

		pipe := client.Pipeline()
		pipelined := pipe.Incr(ctx, "counter")
		_, pipelineErr := pipe.Exec(ctx)
		for i, err := range []error{
			client.Do(ctx, "incr", "counter").Err(), client.Direct().Incr(ctx, "counter").Err(), pipelineErr, pipelined.Err(),
			client.Subscribe(ctx, "channel", nil, nil), client.CheckWritable(ctx),
		} {
			assert.ErrorIs(t, err, errDisabled, "call %d", i)
		}
		assert.EqualValues(t, 1, client.Do(BypassGate(ctx), "incr", "counter").Val())
		client.Enable()
		assert.EqualValues(t, 2, client.Do(ctx, "incr", "counter").Val())
	})
}
