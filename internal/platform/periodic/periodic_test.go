package periodic_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/platform/periodic"
)

func TestRun_CoalescesTicksDuringSlowCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
		defer cancel()
		start := time.Now()
		var offsets []int64
		periodic.Run(ctx, time.Second, func(context.Context) {
			if offsets = append(offsets, time.Since(start).Milliseconds()); len(offsets) == 1 {
				time.Sleep(2500 * time.Millisecond)
			}
		})
		assert.Equal(t, []int64{1000, 3500, 4000, 5000}, offsets)
	})
}

func TestStart_StopCancelsAndWaitsForTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hasReturned bool
		stop := periodic.Start(t.Context(), time.Second, func(ctx context.Context) {
			<-ctx.Done()
			time.Sleep(time.Millisecond)
			hasReturned = true
		})
		time.Sleep(1500 * time.Millisecond)
		stop()
		assert.True(t, hasReturned)
	})
}

func TestRunNow_CallsTaskBeforeFirstInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		start := time.Now()
		var offsets []int64
		periodic.RunNow(ctx, time.Second, func(context.Context) { offsets = append(offsets, time.Since(start).Milliseconds()) })
		assert.Equal(t, []int64{0, 1000}, offsets)
	})
}

func TestSleep_EndsAtDurationOrCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		start := time.Now()
		assert.NoError(t, periodic.Sleep(ctx, time.Second))
		assert.Equal(t, time.Second, time.Since(start))
		assert.ErrorIs(t, periodic.Sleep(ctx, time.Second), context.DeadlineExceeded)
		assert.Equal(t, 1500*time.Millisecond, time.Since(start))
	})
}
