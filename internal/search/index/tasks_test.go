package index

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuildWithWorkers_BuildsTheSameSegment(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	chars := []rune("abcdé 重庆长の")
	var terms []Term
	for range 1000 {
		text := []rune{'a' + rng.Int32N(3)}
		for range rng.IntN(8) {
			text = append(text, pickRandom(rng, chars))
		}
		terms = append(terms, newTerm(string(text), rng.Float64()))
	}
	buildSegments := func(workerCount int) []*segment {
		b := NewBuilder()
		b.Add(terms...)
		return b.BuildWithWorkers(workerCount).segments
	}
	expected := buildSegments(1)
	for _, workerCount := range []int{2, 64} {
		require.Equal(t, expected, buildSegments(workerCount), "workerCount=%d", workerCount)
	}
}

func TestAppendPreemptibly_PreservesElementsAcrossChunks(t *testing.T) {
	var expected, actual []int
	for i := range 100_000 {
		expected, actual = append(expected, i), appendPreemptibly(actual, i)
	}
	require.True(t, slices.Equal(expected, actual))
}
