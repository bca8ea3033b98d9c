package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/harness"
)

func TestUserWorkloads_VisitEachOfTheirUsersOncePerPass(t *testing.T) {
	t.Setenv("FOYER_BENCH_DATA", "")
	const userCount = 5000
	operations, err := selectOperations([]string{"record", "record-details"})
	require.NoError(t, err)
	data, err := newDataset(operations, 1, userCount)
	require.NoError(t, err)

	for _, op := range operations {
		nextCall := op.newGenerator(data)
		for range 2 {
			userNumbers := map[int]bool{}
			for range userCount {
				c, _ := nextCall()
				userNumbers[c.userNumber] = true
				require.Equal(t, op.needsDetails, data.users[c.userNumber-1].hasDetails, op.name)
				require.Equal(t, op.needsDetails, c.details.Title != "", op.name)
			}
			assert.Equal(t, userCount, len(userNumbers), op.name)
		}
	}
	for _, details := range data.details {
		require.InDelta(t, 50, len([]rune(details.Title)), 30)
		require.InDelta(t, 200, len(harness.MustMarshalJSON(details.Metadata)), 100)
	}
}
