package rdb

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// Short commands from concurrent callers share pipelines, and thus one socket write, one read
// and, with AOF, one fsync. There is no batching delay: a command is sent at once if fewer
// than maxPipelines are in flight on its queue, and otherwise with the next pipeline.
const (
	// MaxPipelineLength is the maximum number of commands in one shared pipeline.
	MaxPipelineLength = 256

	maxPipelines   = 2
	maxQueueLength = 1 << 15 // bounds memory while Redis is unresponsive

	redirectRetryDelay = 10 * time.Millisecond
)

var errQueueFull = fmt.Errorf("the Redis command queue is full (max_length=%d)", maxQueueLength)

// flushContext is the parent context of shared pipelines, whose commands have passed the gate already.
var flushContext = BypassGate(context.Background())

// commandQueue contains the pending commands for one master, so an unresponsive master delays no other.
type commandQueue struct {
	queueID

	mu            sync.Mutex
	pending       []*pendingCommand
	pipelineCount int // in flight
}

type queueID struct {
	master *redis.Client
	// isReplicated is true if the queue's pipelines end with WAIT; see replica.go.
	isReplicated bool
}

type pendingCommand struct {
	cmd        redis.Cmder
	reads      []redis.Cmder // set by SendReads; they precede cmd
	barrierKey string        // set if the command waits for a replica
	deadline   time.Time
	done       sync.WaitGroup
}

// Send runs cmd, whose keys are in the slot of key, in a shared pipeline. Once cmd is queued, only
// Timeout bounds the wait, not ctx. Send slow commands through Direct instead.
func (c *Client) Send(ctx context.Context, key string, cmd redis.Cmder) error {
	return c.dispatch(ctx, key, &pendingCommand{cmd: cmd})
}

// SendReads is Send for reads and then lastRead, which share a round trip but are not atomic.
// lastRead always runs last. If it returns nil, each has a result or a nil reply.
func (c *Client) SendReads(ctx context.Context, key string, reads []redis.Cmder, lastRead redis.Cmder) error {
	return IgnoreNil(c.dispatch(ctx, key, &pendingCommand{reads: reads, cmd: lastRead}))
}

// Do is Send for a command whose first argument is its only key, such as "hget", key, field.
func (c *Client) Do(ctx context.Context, name, key string, args ...any) *redis.Cmd {
	cmd := redis.NewCmd(ctx, append([]any{name, key}, args...)...)
	_ = c.Send(ctx, key, cmd)
	return cmd
}

// GetHash is Send for HGETALL.
func (c *Client) GetHash(ctx context.Context, key string) (map[string]string, error) {
	cmd := redis.NewMapStringStringCmd(ctx, "hgetall", key)
	_ = c.Send(ctx, key, cmd)
	return cmd.Result()
}

func (c *Client) dispatch(ctx context.Context, key string, command *pendingCommand) error {
	cmd := command.cmd
	command.deadline = time.Now().Add(c.timeout)
	for {
		queue, err := c.getQueue(ctx, key, command.barrierKey != "")
		if err == nil {
			err = c.enqueue(queue, command)
		}
		if err != nil {
			cmd.SetErr(wrapUnavailable(err))
		}
		command.done.Wait()
		// In a pipeline, go-redis does not wait for a slot to finish moving.
		if err := command.getError(); err == nil || !isClusterRedirect(err) || time.Until(command.deadline) < 2*redirectRetryDelay {
			return err
		}
		time.Sleep(redirectRetryDelay)
		cmd.SetErr(nil)
		for _, read := range command.reads {
			read.SetErr(nil)
		}
	}
}

func (p *pendingCommand) getError() error {
	for _, read := range p.reads {
		if err := IgnoreNil(read.Err()); err != nil {
			return err
		}
	}
	return p.cmd.Err()
}

func (c *Client) getQueue(ctx context.Context, key string, isReplicated bool) (*commandQueue, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := c.gate.check(ctx); err != nil {
		return nil, err
	}
	master, err := c.getMaster(ctx, key)
	if err != nil {
		return nil, err
	}
	id := queueID{master, isReplicated}
	queue, ok := c.queues.Load(id)
	if !ok {
		queue, _ = c.queues.LoadOrStore(id, &commandQueue{queueID: id})
	}
	return queue.(*commandQueue), nil
}

func (c *Client) enqueue(queue *commandQueue, command *pendingCommand) error {
	queue.mu.Lock()
	defer queue.mu.Unlock()
	if len(queue.pending) >= maxQueueLength {
		return errQueueFull
	}
	command.done.Add(1)
	queue.pending = append(queue.pending, command)
	if queue.pipelineCount < maxPipelines {
		queue.pipelineCount++
		c.flushers.start(queue)
	}
	return nil
}

// flushQueue sends pipelines until queue is empty.
func (c *Client) flushQueue(queue *commandQueue) {
	for {
		// Runnable callers enqueue first, so that a busy server makes fewer system calls. An idle one continues at once.
		runtime.Gosched()
		batch := queue.dequeueBatch(c.timeout / 4)
		if len(batch) == 0 {
			return
		}
		ctx, cancel := context.WithDeadline(flushContext, batch[0].deadline)
		if queue.isReplicated {
			c.execReplicated(ctx, queue.master, batch)
		} else {
			c.execPipeline(ctx, batch)
		}
		cancel()
		for _, command := range batch {
			command.done.Done()
		}
	}
}

func (c *Client) execPipeline(ctx context.Context, batch []*pendingCommand) {
	pipe := c.redis.Pipeline()
	for _, command := range batch {
		_ = pipe.BatchProcess(ctx, command.reads...)
		_ = pipe.Process(ctx, command.cmd)
	}
	if wasRedirected := c.execAndDetectRedirect(ctx, pipe); !wasRedirected {
		return
	}
	for _, command := range batch {
		if len(command.reads) > 0 { // Some of them may have run after the last read.
			command.cmd.SetErr(nil)
			_ = pipe.Process(ctx, command.cmd)
		}
	}
	_, _ = pipe.Exec(ctx)
}

// dequeueBatch returns the oldest commands, or releases the caller's pipeline slot if there are none.
// A batch runs under its first deadline, so its deadlines differ by at most maxDeadlineSpread:
// otherwise a command that was queued throughout a stall would time out recent ones with it.
func (q *commandQueue) dequeueBatch(maxDeadlineSpread time.Duration) []*pendingCommand {
	q.mu.Lock()
	defer q.mu.Unlock()
	length := 0
	for length < min(len(q.pending), MaxPipelineLength) && q.pending[length].deadline.Sub(q.pending[0].deadline).Abs() <= maxDeadlineSpread {
		length++
	}
	if length == 0 {
		q.pipelineCount--
		q.pending = nil
	}
	batch := q.pending[:length:length]
	q.pending = q.pending[length:]
	return batch
}
