package index

import (
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// Each search* method is a stage; see [searcher.runStage].

// contiguousFormKinds are the forms that PrefixTier walks.
var contiguousFormKinds = [...]form.Kind{form.Spaced, form.Pinyin, form.Initials, form.PinyinWithHan, form.InitialsWithHan}

func (s *searcher) searchExact() {
	s.topK.addRange(&s.segment.tables[textTable], s.findExactNode(), Exact)
	s.appendTopHits(ExactTier)
}

func (s *searcher) findExactNode() trieNode {
	table := &s.segment.tables[textTable]
	return table.descend(table.descend(table.root(), s.prefix.folded), terminator)
}

// searchAccentedExact finds the exact matches that have the accents of the prefix.
func (s *searcher) searchAccentedExact() {
	node := s.findExactNode()
	s.candidates.addKeys(s.segment.tables[textTable].keys[node.lo:node.hi], s.segment.weights)
	s.appendVerifiedHits(ExactTier, func(r *record) (Kind, bool) {
		return Exact, s.matchesTextStart(r, form.Accented, s.prefix.accented)
	})
}

// searchAccented finds the literal matches of PrefixTier that have the accents of the prefix.
func (s *searcher) searchAccented() {
	s.addWalkedRanges(formTag(form.Accented).tableID(), form.Accented, s.prefix.accented, Word)
	s.appendTopHits(PrefixTier)
}

func (s *searcher) searchPrefix() {
	s.addLiteralRange(formTag(form.PartialInput).tableID(), Prefix)
	if s.prefix.startsWithSeparator {
		s.addLiteralRange(textTable, Prefix)
		s.addLiteralRange(formTag(form.Folded).tableID(), Word)
		s.addLiteralRange(newAliasTag(form.Folded).tableID(), Alias)
		s.appendTopHits(PrefixTier)
		return
	}
	for _, in := range s.prefix.inputs {
		s.addWalkedRanges(textTable, form.Spaced, in, Prefix)
		for _, kind := range contiguousFormKinds {
			if in.canMatch(kind) {
				matchKind := Word
				if kind.IsRomanized() {
					matchKind = Pinyin
				}
				s.addWalkedRanges(formTag(kind).tableID(), kind, in, matchKind)
				s.addWalkedRanges(newAliasTag(kind).tableID(), kind, in, Alias)
			}
		}
	}
	s.appendTopHits(PrefixTier)
}

func (s *searcher) searchFlexible() {
	s.addPatternCandidates(FlexibleTier)
	s.appendVerifiedHits(FlexibleTier, func(r *record) (lowest Kind, ok bool) {
		lowest = Typo
		for tag, terminated := range r.iterateForms() {
			switch {
			case tag.kind() != form.Spaced || !s.scanner.matchesAnyPattern(terminated, s.patterns, pinyin.Abbreviated):
			case tag.isAlias():
				return min(lowest, Alias), true
			case s.scanner.matchesAnyPattern(terminated, s.patterns, pinyin.Literal):
				return Word, true
			default:
				lowest, ok = Pinyin, true
			}
		}
		return lowest, ok
	})
}

func (s *searcher) searchTypos() {
	for _, in := range s.prefix.inputs {
		s.addWalkedRanges(textTable, form.Spaced, in, Typo)
		for _, kind := range contiguousFormKinds {
			if typoFormKinds.Contains(kind) && in.canMatch(kind) {
				s.addWalkedRanges(formTag(kind).tableID(), kind, in, Typo)
			}
		}
	}
	s.appendTopHits(TypoTier)

	s.addPatternCandidates(TypoTier)
	s.appendVerifiedHits(TypoTier, func(r *record) (Kind, bool) {
		for tag, terminated := range r.iterateForms() {
			if tag == formTag(form.Spaced) && s.scanner.matchesAnyPattern(terminated, s.patterns, pinyin.Fuzzy) {
				return Typo, true
			}
		}
		return Typo, false
	})
}

func (s *searcher) searchEveryTerm() {
	table := &s.segment.tables[textTable]
	s.topK.addRange(table, table.root(), Prefix)
	s.appendTopHits(PrefixTier)
}

func (s *searcher) searchAlphabetical() {
	table, weights := &s.segment.tables[textTable], s.segment.weights
	node := table.descend(table.root(), s.prefix.folded)
	for range s.limit {
		if node.lo = table.findNextLiveKey(node.lo, weights); node.lo >= node.hi {
			return
		}
		ordinal := table.keys[node.lo].ordinal()
		if r := s.segment.recordAt(ordinal); r.folded == s.prefix.folded {
			s.appendHit(&r, weights[ordinal], ExactTier, Exact)
		} else {
			s.appendHit(&r, weights[ordinal], PrefixTier, Prefix)
		}
		node.lo++
	}
}

// addLiteralRange adds the keys of a table that start with the folded prefix to s.topK.
func (s *searcher) addLiteralRange(id tableID, matchKind Kind) {
	table := &s.segment.tables[id]
	s.topK.addRange(table, table.descend(table.root(), s.prefix.folded), matchKind)
}

// addWalkedRanges adds the keys of a table that in matches to s.topK, with one typo if matchKind is Typo.
func (s *searcher) addWalkedRanges(id tableID, kind form.Kind, in input, matchKind Kind) {
	if table := &s.segment.tables[id]; len(table.keys) > 0 {
		for _, node := range s.walker.walk(table, kind, in, matchKind == Typo) {
			s.topK.addRange(table, node, matchKind)
		}
	}
}

// appendTopHits completes the top-k selection and appends a hit for each term.
func (s *searcher) appendTopHits(tier Tier) {
	candidates := s.topK.selectCandidates()
	for _, c := range candidates {
		s.prefetched |= s.segment.records[s.segment.offsets[c.ordinal]]
	}
	for _, c := range candidates {
		r := s.segment.recordAt(c.ordinal)
		// A table of words does not tell the first word of a form from the others.
		if c.kind == Word && !s.prefix.startsWithSeparator {
			s.scanner.budget = newScanBudget(len(r.folded))
			if strings.HasPrefix(r.folded, s.prefix.folded) || slices.ContainsFunc(s.prefix.inputs, func(in input) bool { return s.matchesTextStart(&r, form.Spaced, in) }) {
				c.kind = Prefix
			}
		}
		s.appendHit(&r, c.weight, tier, c.kind)
	}
}

// matchesTextStart reports whether in matches at the start of a form of r's text that has the given kind.
func (s *searcher) matchesTextStart(r *record, kind form.Kind, in input) bool {
	for tag, terminated := range r.iterateForms() {
		if tag == formTag(kind) && terminated[0] == in.compact[0] {
			if _, ok := s.scanner.walkFrom(kind, terminated, 0, in, false); ok {
				return true
			}
		}
	}
	return false
}

// appendVerifiedHits appends a hit for each free slot, from the first terms of s.candidates that
// are not yet results and that classify accepts.
func (s *searcher) appendVerifiedHits(tier Tier, classify func(*record) (Kind, bool)) {
	const stepsPerRecord = 16 // the cost of its cache misses
	hitCount := 0
	for candidate := range s.candidates.drain() {
		encoded := s.segment.encodedRecordAt(candidate.ordinal)
		s.record = decodeRecord(encoded)
		if s.hasResult(s.record.id) {
			continue
		}
		budget := newScanBudget(len(encoded))
		s.scanner.budget = budget
		if kind, ok := classify(&s.record); ok {
			s.appendHit(&s.record, candidate.weight, tier, kind)
			hitCount++
		}
		s.verifyBudgets[s.source] -= stepsPerRecord + budget - s.scanner.budget
		if len(s.results)+hitCount == s.limit || s.verifyBudgets[s.source] < 0 {
			break
		}
	}
}
