package model

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stretchr/testify/require"
)

func FuzzParseHistoryCursor_RoundTripsAndBoundsPosition(f *testing.F) {
	f.Add(uint32(0), "")
	f.Add(uint32(1<<31), historyCursorPrefix+"-1")
	f.Add(uint32(35), historyCursorPrefix+"zzzzzzzzzzzzzz")
	f.Fuzz(func(t *testing.T, n uint32, text string) {
		entry := HistoryEntry{Position: (float64(n) + 1) / 3}
		position, ok := ParseHistoryCursor(entry.encodeCursor())
		require.True(t, ok)
		require.Equal(t, entry.Position, position)

		// An accepted position must be exact as a Lua number.
		if position, ok := ParseHistoryCursor(text); ok {
			require.Positive(t, position)
			require.Less(t, position, float64(1<<53))
		}
	})
}

func TestMarshalDateTime_WritesUTCMilliseconds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(-1e11, 1e13).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanoseconds"))
		var written strings.Builder
		MarshalDateTime(at.In(time.FixedZone("", 8*3600))).MarshalGQL(&written)
		require.Equal(t, at.UTC().Format(`"2006-01-02T15:04:05.000Z"`), written.String())
	})
}
