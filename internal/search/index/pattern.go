package index

import (
	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// A pattern is a reading of a prefix for the last two tiers. It matches a Spaced form in which each
// of its words matches from a different start. Contiguous input is a pattern of one word.
type pattern struct {
	words     []input
	style     pinyin.Style
	typoIndex int // the word that may have a typo, or noTypo
}

const noTypo = -1

// listPatterns returns the patterns of the prefix for tier, which is FlexibleTier or TypoTier. The
// prefix must be the input of analyzer.
func (p *prefix) listPatterns(tier Tier, analyzer *form.Analyzer) (patterns []pattern) {
	style := pinyin.Abbreviated
	if tier == TypoTier {
		style = pinyin.Fuzzy
	}
	for i := range p.inputs {
		patterns = append(patterns, pattern{p.inputs[i : i+1], style, noTypo})
	}
	for _, typedWords := range analyzer.SplitInput() {
		if len(typedWords) < 2 || len(typedWords) > maxPatternWords {
			continue
		}
		words := make([]input, len(typedWords))
		for i, word := range typedWords {
			words[i] = newInput(word)
		}
		patterns = append(patterns, pattern{words, style, noTypo})
		for i, word := range words {
			if tier == TypoTier && word.isLongEnoughForTypo {
				patterns = append(patterns, pattern{words, pinyin.Abbreviated, i})
			}
		}
	}
	return patterns
}
