//go:build linux

package scale

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/bench/harness"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

var (
	referenceRevision = flag.String("reference", "99f953b", "git revision whose rate of `me` BenchmarkTeams and BenchmarkForwardAuth compare with")
	rateRoundCount    = flag.Int("rounds", 5, "number of rounds of each comparison with the reference revision")
)

// newReferenceLoad registers userCount users with reference, and returns a load of their `me { id }`.
func newReferenceLoad(b *testing.B, reference *harness.Server, userCount, requestCount int) wrkLoad {
	var tokens []string
	for i := range userCount {
		input := foyertest.Vars{"username": formatUsername(i), "email": formatUsername(i) + "@example.com", "password": foyertest.Password}
		response, err := reference.Post(b.Context(), "", harness.EncodeQuery(`mutation ($v: RegisterInput!) { register(input: $v) { token } }`, input))
		require.NoError(b, err)
		tokens = append(tokens, gjson.Get(response, "data.register.token").Str)
	}
	return newWrkLoad(b, reference.URL, `"id"`, requestCount, func(i int) (string, []byte) {
		return tokens[i%userCount], harness.MustMarshalJSON(foyertest.Vars{"query": `{ me { id } }`})
	})
}

// measureRates validates each load, runs them in alternating rounds, and returns their requests per second by round.
func measureRates(b *testing.B, loads map[string]wrkLoad) map[string][]float64 {
	const roundSeconds = 2
	for _, load := range loads {
		load.run(b, roundSeconds, true)
	}
	rates := map[string][]float64{}
	for range *rateRoundCount {
		for name, load := range loads {
			rates[name] = append(rates[name], load.run(b, roundSeconds, false))
		}
	}
	return rates
}

func getMedian(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// getMedianRatio compares two results of measureRates round by round.
func getMedianRatio(rates, referenceRates []float64) float64 {
	ratios := make([]float64, len(rates))
	for round := range ratios {
		ratios[round] = rates[round] / referenceRates[round]
	}
	return getMedian(ratios)
}
