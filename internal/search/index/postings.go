package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// Approximate relative costs, for the choice between narrowing candidates and verifying them.
const (
	keysPerVerification       = 128
	verificationsPerLookup    = 4
	verificationsPerSoundWalk = 16
	verificationsPerTypoWalk  = 32
)

// A postingList has a key for each position at which a word may match, and possibly others.
type postingList struct {
	ranges   [][]key
	keyCount int
}

func (l *postingList) addNodes(table *keyTable, nodes []trieNode) {
	for _, node := range nodes {
		l.ranges, l.keyCount = append(l.ranges, table.keys[node.lo:node.hi]), l.keyCount+node.hi-node.lo
	}
}

// reset empties l, so that it retains its buffer but no segment.
func (l *postingList) reset() {
	clear(l.ranges)
	l.ranges, l.keyCount = l.ranges[:0], 0
}

// wordPostings is the keys at which [scanner.collectOptions] may find a word in a style, without a typo.
type wordPostings struct {
	word               string
	style              pinyin.Style
	atWordStart, inner postingList
	// lacksSounds is set until the tables of Sound forms have been walked. The lists are
	// then complete only for the terms that have no such form.
	lacksSounds bool
}

func (p *wordPostings) countKeys() int { return p.atWordStart.keyCount + p.inner.keyCount }

func compareKeyCounts(a, b *wordPostings) int { return cmp.Compare(a.countKeys(), b.countKeys()) }

// A requirement is satisfied by a term that has at least minCount keys in lists.
type requirement struct {
	lists    []*postingList
	minCount int
}

func (r requirement) countKeys() (keyCount int) {
	for _, list := range r.lists {
		keyCount += list.keyCount
	}
	return keyCount
}

// addPatternCandidates adds to s.candidates a superset of the terms that match the prefix's
// patterns for tier and are not in a lower tier.
func (s *searcher) addPatternCandidates(tier Tier) {
	if s.patterns == nil {
		s.patterns = s.prefix.listPatterns(tier, &s.analyzer)
	}
	for _, p := range s.patterns {
		if len(p.words) == 1 && !s.prefix.startsWithSeparator {
			s.addSoundCandidates(p)
		} else {
			s.addCandidates(p)
		}
	}
	for _, p := range s.postings {
		p.atWordStart.reset()
		p.inner.reset()
	}
	s.postings = s.postings[:0]
}

// addSoundCandidates adds the candidates of contiguous input. PrefixTier had its matches in the Spaced forms.
func (s *searcher) addSoundCandidates(p pattern) {
	for _, id := range soundTableIDs {
		table := &s.segment.tables[id]
		for _, node := range s.walker.walkSounds(table, p.words[0].spaced, p.style, id == innerSoundTable) {
			s.candidates.addKeys(table.keys[node.lo:node.hi], s.segment.weights)
		}
	}
}

// addCandidates adds the terms that may match every word of p. It starts from the rarest word,
// and ignores any whose keys take longer to find or to count than the terms to verify.
func (s *searcher) addCandidates(p pattern) {
	words, rarest := s.lookUpWords(p, make([]*wordPostings, 0, maxPatternWords))
	if rarest.countKeys() == 0 {
		return
	}
	set := &s.candidates
	first := requirement{[]*postingList{&rarest.atWordStart, &rarest.inner}, 1}
	if p.typoIndex != noTypo && rarest.countKeys() > verificationsPerTypoWalk {
		second := requirement{[]*postingList{s.findTypoPostings(p.words[p.typoIndex])}, 1}
		if second.countKeys() < first.countKeys() {
			first, second, rarest = second, first, nil
		}
		set.startIntersection(first, s.segment.termCount())
		set.intersectIfCheaper(second)
	} else {
		set.startIntersection(first, s.segment.termCount())
	}

	slices.SortFunc(words, compareKeyCounts)
	for _, word := range words {
		if len(set.ordinals) <= 1 {
			break
		}
		if r, ok := s.buildRequirement(word, words, make([]*postingList, 0, 1+maxPatternWords)); ok && (word != rarest || r.minCount > 1) {
			set.intersectIfCheaper(r)
		}
	}
	set.finishIntersection(s.segment.weights)
}

// lookUpWords appends to words the postings of those words of p that have no typo, longest first, until one is rare
// enough to verify its terms. It also returns the rarest of those that do not lack sounds.
func (s *searcher) lookUpWords(p pattern, words []*wordPostings) (_ []*wordPostings, rarest *wordPostings) {
	inputs := append(make([]input, 0, maxPatternWords), p.words...)
	if p.typoIndex != noTypo {
		inputs = slices.Delete(inputs, p.typoIndex, p.typoIndex+1)
	}
	slices.SortStableFunc(inputs, func(a, b input) int { return cmp.Compare(len(b.spaced), len(a.spaced)) })
	for _, in := range inputs {
		word := s.findPostings(in, p.style)
		if words = append(words, word); !word.lacksSounds && (rarest == nil || word.countKeys() < rarest.countKeys()) {
			if rarest = word; rarest.countKeys() <= verificationsPerLookup {
				break
			}
		}
	}
	if rarest == nil {
		rarest = words[0]
		s.addSounds(rarest)
	}
	return words, rarest
}

// buildRequirement returns what word requires of the current intersection, and appends its lists to lists. It
// returns false if that needs a walk of the Sound forms, and verifying the intersection costs less.
func (s *searcher) buildRequirement(word *wordPostings, words []*wordPostings, lists []*postingList) (requirement, bool) {
	ordinals := s.candidates.ordinals
	r := requirement{lists: append(lists, &word.atWordStart)}
	// A word also matches at the word start of each longer one that it is a prefix of, so it needs
	// as many positions as all of them together.
	for _, other := range words {
		if !strings.HasPrefix(other.word, word.word) {
			continue
		}
		if other.lacksSounds && slices.ContainsFunc(ordinals, s.segment.termsWithSounds.contains) {
			if len(ordinals) <= verificationsPerSoundWalk {
				return r, false
			}
			s.addSounds(other)
		}
		if r.minCount++; !slices.Contains(r.lists, &other.inner) {
			r.lists = append(r.lists, &other.inner)
		}
	}
	return r, true
}

func (s *searcher) findTypoPostings(word input) *postingList {
	var list postingList
	for _, id := range [...]tableID{textTable, wordTable} {
		table := &s.segment.tables[id]
		list.addNodes(table, s.walker.walk(table, form.Spaced, word, true))
	}
	return &list
}

// findPostings returns the postings of word in s.segment, which lack sounds if walking those
// tables is expensive. They are memoized for the other patterns.
func (s *searcher) findPostings(word input, style pinyin.Style) *wordPostings {
	for _, p := range s.postings {
		if p.word == word.spaced && p.style == style {
			return p
		}
	}
	// The elements beyond len(s.postings) are nil, or reset postings of an earlier search.
	s.postings = slices.Grow(s.postings, 1)[:len(s.postings)+1]
	p, tables := s.postings[len(s.postings)-1], &s.segment.tables
	if p == nil {
		p = new(wordPostings)
		s.postings[len(s.postings)-1] = p
	}
	p.word, p.style = word.spaced, style
	for _, id := range [...]tableID{textTable, wordTable, newAliasTag(form.Spaced).tableID()} {
		p.atWordStart.addNodes(&tables[id], s.walker.walk(&tables[id], form.Spaced, word, false))
	}
	p.lacksSounds = slices.ContainsFunc(soundTableIDs[:], func(id tableID) bool { return tables[id].mayMatchSounds(p.word, style) })
	if p.lacksSounds && !isLetter(p.word[0]) { // Only a letter has more than one branch to follow.
		s.addSounds(p)
	}
	return p
}

// addSounds completes p with the keys in the tables of Sound forms.
func (s *searcher) addSounds(p *wordPostings) {
	for _, id := range soundTableIDs {
		table, list := &s.segment.tables[id], &p.atWordStart
		if id == innerSoundTable {
			list = &p.inner
		}
		list.addNodes(table, s.walker.walkSounds(table, p.word, p.style, id == innerSoundTable))
	}
	p.lacksSounds = false
}
