package autocomplete

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/store"
)

func FuzzTermCursor_RoundTrips(f *testing.F) {
	f.Add(uint64(0), uint64(0), "")
	f.Add(uint64(1<<63), uint64(7), "a:b:北京")
	f.Fuzz(func(t *testing.T, stepStart, stepEnd uint64, text string) {
		_, _ = decodeTermCursor(text)
		expected := store.TermPosition{StepStart: stepStart, StepEnd: stepEnd, LastID: text}
		actual, err := decodeTermCursor(encodeTermCursor(expected))
		require.NoError(t, err)
		require.Equal(t, expected, actual)
	})
}
