package main

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/foyer/foyer/bench/corpus"
)

const maxTypedRunes = 6

// call contains the parameters of one request.
type call struct {
	userNumber int    // 1-based; 0 is anonymous
	variable   string // the prefix or the document ID
	details    documentDetails
}

// callGenerator returns the next call, or false if it is exhausted.
type callGenerator func() (call, bool)

// workload defines the sequence of calls for an operation.
type workload struct {
	newGenerator func(*dataset) callGenerator
	needsTerms   bool
	needsHistory bool
	needsDetails bool // its users are those whose entries have titles and metadata
	// A run generates callsPerSecond calls per second of its duration. If wrk exhausts
	// them it repeats them, which is an error if requiresUniqueCalls is true.
	callsPerSecond      int
	requiresUniqueCalls bool
}

var (
	accountWorkload      = workload{newGenerator: newPlainUserGenerator, callsPerSecond: 20_000}
	historyWorkload      = workload{newGenerator: newPlainUserGenerator, needsHistory: true, callsPerSecond: 20_000}
	detailsWorkload      = workload{newGenerator: newDetailedUserGenerator, needsHistory: true, needsDetails: true, callsPerSecond: 20_000}
	typingWorkload       = workload{newGenerator: newTypingGenerator, needsTerms: true, callsPerSecond: 100_000}
	uniquePrefixWorkload = workload{newGenerator: newUniquePrefixGenerator, needsTerms: true, callsPerSecond: 100_000, requiresUniqueCalls: true}
)

func newPlainUserGenerator(data *dataset) callGenerator { return newUserGenerator(data, false) }

func newDetailedUserGenerator(data *dataset) callGenerator { return newUserGenerator(data, true) }

// newUserGenerator yields every user with this value of hasDetails in random order, and then
// starts over in another order. Each call has a random document.
func newUserGenerator(data *dataset, hasDetails bool) callGenerator {
	rng := rand.New(rand.NewPCG(1, 1))
	var pendingIndexes []int
	return func() (call, bool) {
		if len(pendingIndexes) == 0 {
			pendingIndexes = slices.DeleteFunc(rng.Perm(len(data.users)), func(i int) bool { return data.users[i].hasDetails != hasDetails })
		}
		userIndex := pendingIndexes[0]
		pendingIndexes = pendingIndexes[1:]
		input := data.getRecordInput(userIndex, rng.IntN(documentsPerUser))
		return call{userNumber: 1 + userIndex, variable: input.DocumentID, details: input.documentDetails}, true
	}
}

// newTypingGenerator samples terms in proportion to their weights, and yields the
// prefixes of each in order, from 1 to maxTypedRunes runes.
func newTypingGenerator(data *dataset) callGenerator {
	rng := rand.New(rand.NewPCG(2, 2))
	var sampler corpus.Sampler
	for _, t := range data.terms {
		sampler.Add(t)
	}
	var text []rune
	prefixLength := 0
	return func() (call, bool) {
		if prefixLength == min(len(text), maxTypedRunes) {
			text, prefixLength = []rune(strings.ToLower(sampler.DrawText(rng))), 0
		}
		prefixLength++
		return call{variable: string(text[:prefixLength])}, true
	}
}

// newUniquePrefixGenerator yields every distinct prefix of the terms once, in random order.
func newUniquePrefixGenerator(data *dataset) callGenerator {
	texts := make([]string, len(data.terms))
	for i, t := range data.terms {
		texts[i] = strings.ToLower(t.Text)
	}
	slices.Sort(texts)
	var prefixes []string
	previous := ""
	for _, text := range texts {
		for end := range text + " " { // every rune boundary, including len(text)
			if !strings.HasPrefix(previous, text[:end]) {
				prefixes = append(prefixes, text[:end])
			}
		}
		previous = text
	}
	rand.New(rand.NewPCG(3, 3)).Shuffle(len(prefixes), func(i, j int) { prefixes[i], prefixes[j] = prefixes[j], prefixes[i] })
	return func() (c call, ok bool) {
		if ok = len(prefixes) > 0; ok {
			c.variable, prefixes = prefixes[0], prefixes[1:]
		}
		return c, ok
	}
}
