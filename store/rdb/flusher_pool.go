package rdb

import "sync/atomic"

const maxIdleFlushers = 4

// flusherPool reuses the goroutines that send pipelines. A new one would copy its stack several times on its way through go-redis.
type flusherPool struct {
	flush     func(*commandQueue)
	queues    chan *commandQueue // unbuffered; idle goroutines receive from it
	closed    <-chan struct{}
	idleCount atomic.Int32
}

// start calls flush on an idle goroutine, or else on a new one.
func (p *flusherPool) start(queue *commandQueue) {
	select {
	case p.queues <- queue:
	default:
		go func() {
			for next := queue; next != nil; next = p.waitForQueue() {
				p.flush(next)
			}
		}()
	}
}

// waitForQueue returns nil if the calling goroutine should exit.
func (p *flusherPool) waitForQueue() *commandQueue {
	defer p.idleCount.Add(-1)
	if p.idleCount.Add(1) > maxIdleFlushers {
		return nil
	}
	select {
	case queue := <-p.queues:
		return queue
	case <-p.closed:
		return nil
	}
}
