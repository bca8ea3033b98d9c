package quota

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startReserve admits a request and reserves cost in the background. The channel receives the result of Reserve.
func startReserve(ctx context.Context, t *testing.T, s *Scheduler, caller Key, cost Cost) (*Ticket, <-chan error) {
	t.Helper()
	ticket, err := s.Admit(caller)
	require.NoError(t, err)
	result := make(chan error, 1)
	go func() { result <- ticket.Reserve(ctx, cost) }()
	synctest.Wait()
	return &ticket, result
}

func TestScheduler_QueuesOnlyTheCallersExpensiveRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ann := NewScheduler(), ForUser("ann")
		running, _ := startReserve(t.Context(), t, s, ann, Cost{Work: ExclusiveWork})
		queued, queuedResult := startReserve(t.Context(), t, s, ann, Cost{Work: ExclusiveWork / 2})
		cheap, cheapResult := startReserve(t.Context(), t, s, ann, Cost{Work: maxUnqueuedWeight})
		other, otherResult := startReserve(t.Context(), t, s, ForUser("bob"), Cost{Work: ExclusiveWork})
		assert.Equal(t, []int{0, 1, 1}, []int{len(queuedResult), len(cheapResult), len(otherResult)})

		require.NoError(t, running.Reserve(t.Context(), Cost{Work: ExclusiveWork / 2}))
		assert.NoError(t, <-queuedResult)

		for _, ticket := range []*Ticket{running, queued, cheap, other} {
			ticket.Close()
		}
		assert.Empty(t, s.callers)
	})
}

func TestScheduler_BoundsLargeResponsesAcrossCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, cost := NewScheduler(), Cost{ResponseBytes: serverCapacity / 4}
		var last *Ticket
		for n := range 4 {
			ticket, result := startReserve(t.Context(), t, s, ForUser(fmt.Sprint(n)), cost)
			require.Len(t, result, 1)
			last = ticket
		}
		_, result := startReserve(t.Context(), t, s, ForUser("fifth"), cost)
		assert.Empty(t, result)
		last.Release()
		assert.NoError(t, <-result)
	})
}

func TestScheduler_ReserveReturnsCauseOnCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ann, cause := NewScheduler(), ForUser("ann"), errors.New("the client disconnected")
		running, _ := startReserve(t.Context(), t, s, ann, Cost{Work: ExclusiveWork})
		ctx, cancel := context.WithCancelCause(t.Context())
		cancelled, result := startReserve(ctx, t, s, ann, Cost{Work: ExclusiveWork})
		cancel(cause)
		assert.ErrorIs(t, <-result, cause)

		cancelled.Close()
		running.Release()
		_, result = startReserve(t.Context(), t, s, ann, Cost{Work: ExclusiveWork})
		assert.Len(t, result, 1, "the cancelled request must leave nothing reserved")
	})
}
