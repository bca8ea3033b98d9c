package store

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/redistest"
)

func TestTickets_AreConsumedOnceAndExpire(t *testing.T) {
	t.Parallel()
	ctx, f := t.Context(), newFixture(t, redistest.StartNode(t).URL())
	ref := TicketRef{Kind: "challenge", Secret: "secret"}
	require.NoError(t, f.Tickets.Put(ctx, ref, []byte("payload"), time.Hour))
	assert.Equal(t, []byte("payload"), mustSucceed(f.Tickets.Get(ctx, ref))(t))
	require.ErrorIs(t, getError(f.Tickets.Get(ctx, TicketRef{Kind: "other", Secret: ref.Secret})), ErrTicketNotFound)

	var successCount atomic.Int64
	var consumers sync.WaitGroup
	for range 20 {
		consumers.Go(func() {
			if f.Tickets.Consume(ctx, ref) == nil {
				successCount.Add(1)
			}
		})
	}
	consumers.Wait()
	assert.EqualValues(t, 1, successCount.Load())
	require.ErrorIs(t, f.Tickets.Consume(ctx, ref), ErrTicketNotFound)

	require.NoError(t, f.Tickets.Put(ctx, ref, nil, time.Hour))
	f.advanceClock(time.Hour - time.Millisecond)
	require.NoError(t, getError(f.Tickets.Get(ctx, ref)))
	f.advanceClock(time.Millisecond)
	require.ErrorIs(t, getError(f.Tickets.Get(ctx, ref)), ErrTicketNotFound)
}
