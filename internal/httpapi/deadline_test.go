package httpapi

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDeadlineContext_EndsAtDeadlineOrParentCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancelParent := context.WithCancel(t.Context())
		newContext := func(timeout time.Duration) context.Context {
			return &deadlineContext{Context: parent, deadline: time.Now().Add(timeout)}
		}
		polled, awaited, canceled := newContext(time.Second), newContext(time.Second), newContext(time.Hour)
		child, cancelChild := context.WithCancel(awaited)
		defer cancelChild()
		assert.NoError(t, polled.Err())

		start := time.Now()
		<-child.Done()
		assert.Equal(t, time.Second, time.Since(start))
		for _, ctx := range []context.Context{polled, awaited, child} {
			assert.ErrorIs(t, ctx.Err(), context.DeadlineExceeded)
			assert.ErrorIs(t, context.Cause(ctx), context.DeadlineExceeded)
		}
		assert.NoError(t, canceled.Err())
		cancelParent()
		assert.ErrorIs(t, canceled.Err(), context.Canceled)
	})
}
