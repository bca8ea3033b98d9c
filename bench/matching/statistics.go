package main

import (
	"math"
	"slices"
)

// computeQuantile returns the nearest-rank quantile of values, for a fraction in (0, 1].
func computeQuantile(values []float64, fraction float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(fraction*float64(len(values))))-1]
}

func computeMean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func computeMedian(values []float64) float64 { return computeQuantile(values, 0.5) }
