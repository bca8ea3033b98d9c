package foyertest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// DefaultTimeout bounds every wait for an expected event. It is long enough for an overloaded machine.
const DefaultTimeout = time.Minute

const pollInterval = 20 * time.Millisecond

// WaitUntil polls condition until it returns true. After DefaultTimeout it fails the test with
// a message that includes description.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(DefaultTimeout); !condition(); time.Sleep(pollInterval) {
		require.True(t, time.Now().Before(deadline), "timed out after %s waiting until %s", DefaultTimeout, description)
	}
}
