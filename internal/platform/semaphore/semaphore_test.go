package semaphore

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAcquire_QueueIsBoundedByTimeNotLength(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workDuration = 15 * time.Millisecond
		s := New(1)
		var servedCount atomic.Int64
		var callers sync.WaitGroup
		for range 1000 {
			callers.Go(func() {
				start := time.Now()
				if err := s.Acquire(t.Context()); err != nil {
					assert.ErrorIs(t, err, ErrQueueTimeout)
					assert.Equal(t, maxWait, time.Since(start))
					return
				}
				servedCount.Add(1)
				time.Sleep(workDuration)
				s.Release()
			})
		}
		callers.Wait()
		assert.EqualValues(t, maxWait/workDuration+1, servedCount.Load())
	})
}

func TestAcquire_StopsWaitingBeforeContextDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := New(0), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), deadlineMargin+time.Second)
		assert.ErrorIs(t, s.Acquire(ctx), ErrQueueTimeout)
		assert.Equal(t, time.Second, time.Since(start))
		cancel()

		ctx, cancel = context.WithCancel(t.Context())
		cancel()
		assert.ErrorIs(t, s.Acquire(ctx), context.Canceled)
	})
}

func TestAcquire_ServesKeysRoundRobinAtEachLevel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, served := New(0), make(chan string)
		paths := strings.Fields("a/1 a/1 a/1 a/2 a/3 b b c")
		for _, path := range paths {
			go func() {
				assert.NoError(t, s.Acquire(t.Context(), strings.Split(path, "/")...))
				served <- path
			}()
			synctest.Wait()
		}
		var order []string
		for range paths {
			s.Release()
			order = append(order, <-served)
		}
		assert.Equal(t, strings.Fields("a/1 b c a/2 b a/3 a/1 a/1"), order)
	})
}

func TestSemaphore_NeverExceedsOrLeaksSlots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			slotCount := rapid.IntRange(1, 3).Draw(t, "slotCount")
			s := New(slotCount)
			var runningCount atomic.Int64
			var callers sync.WaitGroup
			for range rapid.IntRange(1, 30).Draw(t, "callerCount") {
				keys := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b"}), 0, 3).Draw(t, "keys")
				// Whole seconds make cancellations and timeouts coincide with releases.
				workDuration := time.Duration(rapid.IntRange(0, 4).Draw(t, "workSeconds")) * time.Second
				ctx, cancel := context.WithCancel(context.Background())
				time.AfterFunc(time.Duration(rapid.IntRange(0, 10).Draw(t, "cancelSeconds"))*time.Second, cancel)
				callers.Go(func() {
					if s.Acquire(ctx, keys...) == nil {
						assert.LessOrEqual(t, runningCount.Add(1), int64(slotCount))
						time.Sleep(workDuration)
						runningCount.Add(-1)
						s.Release()
					}
				})
			}
			callers.Wait()
			require.Equal(t, slotCount, s.freeSlots)
			require.Zero(t, s.queue.children.Len())
			require.Empty(t, s.queue.groups)
		})
	})
}
