package corpus

import (
	"math/rand/v2"
	"slices"
)

// Sampler draws texts in proportion to their weights plus one. The zero value is empty.
type Sampler struct {
	texts             []string
	cumulativeWeights []float64
	totalWeight       float64
}

// Add adds t to the population.
func (s *Sampler) Add(t Term) {
	s.totalWeight += t.Weight + 1
	s.texts, s.cumulativeWeights = append(s.texts, t.Text), append(s.cumulativeWeights, s.totalWeight)
}

// DrawText returns a random text, or "" if s is empty.
func (s *Sampler) DrawText(rng *rand.Rand) string {
	if len(s.texts) == 0 {
		return ""
	}
	i, _ := slices.BinarySearch(s.cumulativeWeights, rng.Float64()*s.totalWeight)
	return s.texts[i]
}
