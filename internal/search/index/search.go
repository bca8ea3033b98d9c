package index

import (
	"cmp"
	"strings"
)

// Query is the input of [Index.Search].
type Query struct {
	Prefix string
	Limit  int
	// Alphabetical returns only terms whose text starts with Prefix, ordered by folded text.
	Alphabetical bool
	// Fuzzy enables TypoTier.
	Fuzzy bool
}

// A Tier is a class of matches. Each fills the slots that the lower tiers leave.
type Tier uint8

// The tiers, which docs/matching.md defines.
const (
	ExactTier    Tier = iota + 1 // the whole text
	PrefixTier                   // contiguous input from the start of a word
	FlexibleTier                 // words in any order, inner matches, and any common reading
	TypoTier                     // one typo, or fuzzy pinyin; only if nothing else matches
)

// Kind is the way in which a prefix matched a term.
type Kind uint8

// If a term matches in several ways within its tier, its hit has the lowest Kind.
const (
	Exact  Kind = iota // the whole text
	Prefix             // the start of the text
	Word               // other characters of the text
	Alias              // an alias, literally or as pinyin
	Pinyin             // the romanization of the text
	Typo               // any match in TypoTier
)

// Hit is a search result.
type Hit struct {
	ID, Text, Payload string
	Weight            float64
	Tier              Tier
	Kind              Kind
	Source            int // the position of the term's index in the argument of SearchAll or ListTopOfAll

	foldedText string
	rawPrefix  string // Query.Prefix, for Highlights
}

// Search returns up to q.Limit completions of q.Prefix. Unless q.Alphabetical is set, they are
// ordered by tier, and then by descending weight, text and ID. In the first two tiers, texts
// that have exactly the accents of q.Prefix come first, and then those that have more.
func (x *Index) Search(q Query) []Hit { return SearchAll([]*Index{x}, q) }

// SearchAll is like [Index.Search] on the union of indexes. Of the terms that share an ID,
// it returns only the highest-ranked.
func SearchAll(indexes []*Index, q Query) []Hit {
	s := acquireSearcher(q)
	defer s.release()
	switch {
	case s.prefix.folded == "":
	case q.Alphabetical:
		s.runStage(indexes, (*searcher).searchAlphabetical, compareByFoldedText)
	default:
		if s.prefix.accented.compact != "" && !s.prefix.startsWithSeparator {
			for _, s.prefix.accented.mayOmitAccents = range [...]bool{false, true} {
				s.runStage(indexes, (*searcher).searchAccentedExact, compareByWeight)
				s.runStage(indexes, (*searcher).searchAccented, compareByWeight)
			}
		}
		s.runStage(indexes, (*searcher).searchExact, compareByWeight)
		s.runStage(indexes, (*searcher).searchPrefix, compareByWeight)
		s.runStage(indexes, (*searcher).searchFlexible, compareByWeight)
		if len(s.results) == 0 && q.Fuzzy && s.prefix.allowsTypo() {
			s.runStage(indexes, (*searcher).searchTypos, compareByWeight)
		}
	}
	return append([]Hit(nil), s.results...)
}

// ListTopByWeight returns up to limit terms, by descending weight. Each hit has Kind
// Prefix and no highlights.
func (x *Index) ListTopByWeight(limit int) []Hit { return ListTopOfAll([]*Index{x}, limit) }

// ListTopOfAll is like [Index.ListTopByWeight] on the union of indexes, with one hit per ID.
func ListTopOfAll(indexes []*Index, limit int) []Hit {
	s := acquireSearcher(Query{Limit: limit})
	defer s.release()
	s.runStage(indexes, (*searcher).searchEveryTerm, compareByWeight)
	return append([]Hit(nil), s.results...)
}

func compareByWeight(a, b *Hit) int {
	if a.Weight != b.Weight {
		return cmp.Compare(b.Weight, a.Weight)
	}
	return compareByText(a, b)
}

func compareByFoldedText(a, b *Hit) int {
	return cmp.Or(strings.Compare(a.foldedText, b.foldedText), compareByText(a, b))
}

func compareByText(a, b *Hit) int {
	return cmp.Or(strings.Compare(a.Text, b.Text), strings.Compare(a.ID, b.ID), cmp.Compare(a.Source, b.Source))
}
