package rdb

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const counterKey = "counter"

func getCounterQueue(t *testing.T, client *Client) *commandQueue {
	queue, err := client.getQueue(t.Context(), counterKey, false)
	require.NoError(t, err)
	return queue
}

func (q *commandQueue) getLength() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.pending)
}

// enqueueIncrement queues an INCR of counterKey, and does not wait for its reply.
func enqueueIncrement(t *testing.T, client *Client, queue *commandQueue, timeout time.Duration) *pendingCommand {
	command := &pendingCommand{cmd: redis.NewCmd(t.Context(), "incr", counterKey), deadline: time.Now().Add(timeout)}
	require.NoError(t, client.enqueue(queue, command))
	return command
}

// occupyPipelines puts maxPipelines pipelines in flight to a suspended master.
func occupyPipelines(t *testing.T, client *Client, queue *commandQueue, timeout time.Duration) (commands []*pendingCommand) {
	for range maxPipelines {
		commands = append(commands, enqueueIncrement(t, client, queue, timeout))
		require.Eventually(t, func() bool { return queue.getLength() == 0 }, pollTimeout, pollInterval)
	}
	return commands
}

func waitForReply(command *pendingCommand) error {
	command.done.Wait()
	return command.cmd.Err()
}

func TestSend_RejectsWhenQueueIsFull(t *testing.T) {
	t.Parallel()
	const timeout = 5 * time.Minute // never reached
	ctx, node := t.Context(), redistest.StartNode(t)
	client := openClient(t, node.URL(), timeout)
	queue := getCounterQueue(t, client)

	node.Suspend()
	accepted := occupyPipelines(t, client, queue, timeout)
	for range maxQueueLength {
		accepted = append(accepted, enqueueIncrement(t, client, queue, timeout))
	}
	err := client.Do(ctx, "incr", counterKey).Err()
	node.Resume()
	assert.ErrorIs(t, err, errQueueFull)
	assert.True(t, apierror.HasCode(err, apierror.Unavailable), err)

	for _, command := range accepted {
		require.NoError(t, waitForReply(command))
	}
	assert.EqualValues(t, len(accepted)+1, client.Do(ctx, "incr", counterKey).Val(), "each accepted command ran once, and the rejected one did not run")
}

func TestSend_TimesOutWhileRedisIsUnresponsive(t *testing.T) {
	t.Parallel()
	const timeout = time.Second
	ctx, node := t.Context(), redistest.StartNode(t)
	client := openClient(t, node.URL(), timeout)

	node.Suspend()
	var callers sync.WaitGroup
	for range 4 * maxPipelines * MaxPipelineLength {
		callers.Go(func() {
			startedAt := time.Now()
			err := client.Do(ctx, "incr", counterKey).Err()
			assert.True(t, apierror.HasCode(err, apierror.Unavailable), err)
			assert.GreaterOrEqual(t, time.Since(startedAt), timeout*3/4, "a batch shortens a deadline by at most a quarter of the timeout")
		})
	}
	callers.Wait()
	node.Resume()
	assert.Eventually(t, func() bool { return client.Do(ctx, "incr", counterKey).Err() == nil }, pollTimeout, pollInterval)
}

func TestSend_ExpiredCommandIsNotSentAndFailsNoLaterCommand(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Minute
	node := redistest.StartNode(t)
	client := openClient(t, node.URL(), timeout)
	queue := getCounterQueue(t, client)

	node.Suspend()
	unexpired := occupyPipelines(t, client, queue, timeout)
	expired := enqueueIncrement(t, client, queue, -time.Second)
	unexpired = append(unexpired, enqueueIncrement(t, client, queue, timeout))
	node.Resume()

	err := waitForReply(expired)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.True(t, apierror.HasCode(err, apierror.Unavailable), err)
	for _, command := range unexpired {
		assert.NoError(t, waitForReply(command))
	}
	count, err := node.Client().Get(t.Context(), counterKey).Int()
	require.NoError(t, err)
	assert.Len(t, unexpired, count)
}

func TestSend_DoesNotQueueAfterCancellation(t *testing.T) {
	t.Parallel()
	client := openClient(t, redistest.StartNode(t).URL(), testTimeout)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, client.Do(canceled, "incr", counterKey).Err(), context.Canceled)
	assert.EqualValues(t, 1, client.Do(t.Context(), "incr", counterKey).Val())
}

func TestSend_UnresponsiveMasterDelaysNoOther(t *testing.T) {
	t.Parallel()
	const timeout = 2 * time.Minute
	ctx, cluster := t.Context(), redistest.StartCluster(t, "cluster-node-timeout 600000")
	client := openClient(t, cluster.URL(), timeout)
	queue := getCounterQueue(t, client)
	otherKey := "k"
	for master := queue.master; master == queue.master; master, _ = client.getMaster(ctx, otherKey) {
		otherKey += "k"
	}
	require.NoError(t, client.Do(ctx, "incr", otherKey).Err())
	suspended := cluster.Masters[slices.IndexFunc(cluster.Masters, func(server *redistest.Server) bool { return server.Addr() == queue.master.Options().Addr })]

	suspended.Suspend()
	blocked := occupyPipelines(t, client, queue, timeout)
	assert.NoError(t, client.Do(ctx, "incr", otherKey).Err())
	suspended.Resume()
	for _, command := range blocked {
		assert.NoError(t, waitForReply(command))
	}
}

func TestDequeueBatch_LimitsLength(t *testing.T) {
	queue := &commandQueue{pipelineCount: 1, pending: slices.Repeat([]*pendingCommand{{}}, MaxPipelineLength+1)}
	for _, expectedLength := range []int{MaxPipelineLength, 1, 0} {
		assert.Len(t, queue.dequeueBatch(time.Second), expectedLength)
	}
	assert.Zero(t, queue.pipelineCount)
}
