package index

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// The oracle is a brute-force reference implementation of Search: it tests every term against
// the rules of every tier. It shares only folding, word splitting and readings with the index.

type oracleTerm struct {
	Term
	text    oracleText
	aliases []oracleText
}

func newOracleTerm(t Term) *oracleTerm {
	o := &oracleTerm{Term: t, text: newOracleText(t.Text)}
	for _, alias := range t.Aliases {
		o.aliases = append(o.aliases, newOracleText(alias))
	}
	return o
}

// A result is the exported fields of a Hit.
type result struct {
	ID, Text, Payload string
	Weight            float64
	Tier              Tier
	Kind              Kind
}

func toResults(hits []Hit) (results []result) {
	for _, h := range hits {
		results = append(results, result{h.ID, h.Text, h.Payload, h.Weight, h.Tier, h.Kind})
	}
	return results
}

func searchByOracle(terms []*oracleTerm, q Query) (results []result) {
	type match struct {
		*oracleTerm
		tier       Tier
		kind       Kind
		accentRank int
	}
	var matches []match
	p := newOraclePrefix(q.Prefix)
	for _, t := range terms {
		tier, kind := p.classify(t)
		if q.Alphabetical && strings.HasPrefix(t.text.folded, p.folded) || !q.Alphabetical && tier != 0 {
			matches = append(matches, match{t, tier, kind, p.rankAccents(t.text, tier)})
		}
	}
	if len(matches) == 0 && q.Fuzzy && !q.Alphabetical && p.allowsTypo {
		for _, t := range terms {
			if p.matchesWithTypo(t.text) {
				matches = append(matches, match{t, TypoTier, Typo, lacksAccents})
			}
		}
	}

	slices.SortFunc(matches, func(a, b match) int {
		order := cmp.Or(cmp.Compare(a.accentRank, b.accentRank), cmp.Compare(a.tier, b.tier), cmp.Compare(b.Weight, a.Weight))
		if q.Alphabetical {
			order = strings.Compare(a.text.folded, b.text.folded)
		}
		return cmp.Or(order, strings.Compare(a.Text, b.Text), strings.Compare(a.ID, b.ID))
	})
	for _, m := range matches[:min(len(matches), q.Limit)] {
		if p.folded != "" {
			results = append(results, result{m.ID, m.Text, m.Payload, m.Weight, m.tier, m.kind})
		}
	}
	return results
}

type oraclePrefix struct {
	raw, folded         string
	startsWithSeparator bool
	allowsTypo          bool
	inputs              [][]rune              // by spelling
	words               [][][]rune            // by spelling
	accented            []oracleChar          // nil if there is no accent
	edits               map[editsKey][][]rune // memoizes listEdits
}

func newOraclePrefix(raw string) oraclePrefix {
	p := oraclePrefix{raw: raw, folded: fold.String(raw), edits: map[editsKey][][]rune{}}
	var analyzer form.Analyzer
	analyzer.SetInput(raw)
	for kind, rendered := range analyzer.IterateForms(1<<form.Spaced | 1<<form.Accented) {
		var spaced string
		if spaced, p.startsWithSeparator = strings.CutPrefix(string(rendered), " "); kind == form.Accented {
			p.accented = parseOracleChars(spaced)
		} else if spaced != "" {
			p.inputs = append(p.inputs, []rune(spaced))
		}
	}
	for _, typedWords := range analyzer.SplitInput() {
		var words [][]rune
		for _, word := range typedWords {
			words = append(words, []rune(word))
		}
		if len(words) > 1 && len(words) <= 8 {
			p.words = append(p.words, words)
		}
	}
	p.allowsTypo = len(p.inputs) > 0 && hasFourCharacters(p.inputs[0]) && hasFourCharacters([]rune(norm.NFC.String(raw)))
	return p
}

func hasFourCharacters(input []rune) bool {
	return len(slices.DeleteFunc(slices.Clone(input), form.IsSeparator)) >= 4 && slices.ContainsFunc(input, unicode.IsLetter)
}

var (
	literalRule     = oracleRule{}
	fullRules       = newContextRules(listFullSpellings)
	contextRules    = slices.Concat(fullRules, newContextRules(listInitials))
	anyLiteralRule  = newAnyReadingRule()
	anyFullRule     = newAnyReadingRule(listFullSpellings)
	abbreviatedRule = newAnyReadingRule(listFullSpellings, listInitials)
	fuzzyRule       = newAnyReadingRule(listFuzzySpellings)
)

// classify returns the lowest of the first three tiers in which t matches, or 0.
func (p oraclePrefix) classify(t *oracleTerm) (Tier, Kind) {
	anyAlias := func(matches func(oracleText) bool) bool { return slices.ContainsFunc(t.aliases, matches) }
	switch {
	case t.text.folded == p.folded:
		return ExactTier, Exact
	case strings.HasPrefix(t.text.folded, p.folded), t.text.folded != "" && strings.HasPrefix(t.Text, p.raw), p.matchesTextStart(t.text):
		return PrefixTier, Prefix
	case p.matchesWordStart(t.text):
		return PrefixTier, Word
	case anyAlias(p.matchesWordStart), anyAlias(p.matchesPinyin):
		return PrefixTier, Alias
	case p.matchesPinyin(t.text):
		return PrefixTier, Pinyin
	case p.matchesFlexibly(t.text, anyLiteralRule, anyLiteralRule):
		return FlexibleTier, Word
	case anyAlias(func(alias oracleText) bool { return p.matchesFlexibly(alias, abbreviatedRule, anyFullRule) }):
		return FlexibleTier, Alias
	case p.matchesFlexibly(t.text, abbreviatedRule, anyFullRule):
		return FlexibleTier, Pinyin
	}
	return 0, 0
}

// matchesAny reports whether matches is true for any spelling of text and any spelling of p.
func (p oraclePrefix) matchesAny(text oracleText, matches func(chars []oracleChar, input []rune) bool) bool {
	return slices.ContainsFunc(text.spellings, func(chars []oracleChar) bool {
		return len(chars) > 0 && slices.ContainsFunc(p.inputs, func(input []rune) bool { return matches(chars, input) })
	})
}

func (p oraclePrefix) matchesTextStart(text oracleText) bool {
	return !p.startsWithSeparator && p.matchesAny(text, func(chars []oracleChar, input []rune) bool {
		return chars[0].startsText && literalRule.matches(chars, input, 0)
	})
}

func (p oraclePrefix) matchesWordStart(text oracleText) bool {
	if p.startsWithSeparator {
		return strings.Contains(" "+text.folded, " "+p.folded)
	}
	return p.matchesAny(text, func(chars []oracleChar, input []rune) bool { return literalRule.listWordStarts(chars, input) != nil })
}

func (p oraclePrefix) matchesPinyin(text oracleText) bool {
	return !p.startsWithSeparator && p.matchesAny(text, func(chars []oracleChar, input []rune) bool {
		return findPinyinStart(chars, input) >= 0 && p.matchesAnyRule(contextRules, chars, input)
	})
}

// findPinyinStart returns the index in input after its last Han character, or -1 if input cannot be pinyin for chars.
func findPinyinStart(chars []oracleChar, input []rune) (start int) {
	for i, r := range input {
		if pinyin.HasReading(r) {
			start = i + 1
		}
	}
	hanCount := 0
	for _, c := range chars {
		hanCount += min(len(c.readings), 1)
	}
	if hanCount <= min(start, 1) || !strings.ContainsAny(string(input[start:]), "abcdefghijklmnopqrstuvwxyz") {
		return -1
	}
	return start
}

func (p oraclePrefix) matchesAnyRule(rules []oracleRule, chars []oracleChar, input []rune) bool {
	return slices.ContainsFunc(rules, func(rule oracleRule) bool {
		rule.hasTrailingSpace = strings.HasSuffix(string(p.inputs[0]), " ")
		return rule.listWordStarts(chars, input) != nil
	})
}

// The results of rankAccents.
const (
	hasSameAccents = iota // the last letter may have more, unless a space follows it
	hasMoreAccents
	lacksAccents
)

// rankAccents compares the accents of p with those of its best literal match in text, which matches in tier.
func (p oraclePrefix) rankAccents(text oracleText, tier Tier) int {
	best := lacksAccents
	if p.accented == nil || p.startsWithSeparator || tier > PrefixTier {
		return best
	}
	chars, input := text.spellings[0], p.inputs[0]
	for _, start := range literalRule.listWordStarts(chars, input) {
		rank := hasSameAccents
		for i, typed := range p.accented {
			accents, isLast := chars[start+i].accents, i == len(p.accented)-1 && input[len(input)-1] != ' '
			if strings.Trim(typed.accents, accents) != "" {
				rank = lacksAccents
			} else if typed.accents != accents && !isLast {
				rank = max(rank, hasMoreAccents)
			}
		}
		best = min(best, rank)
	}
	return best
}

// matchesFlexibly reports whether the whole input, or each of its words, matches from a start of its own.
func (p oraclePrefix) matchesFlexibly(text oracleText, wordRule, innerRule oracleRule) bool {
	return slices.ContainsFunc(text.spellings, func(chars []oracleChar) bool {
		return slices.ContainsFunc(p.inputs, func(input []rune) bool { return listStarts(chars, input, wordRule, innerRule) != nil }) ||
			slices.ContainsFunc(p.words, func(words [][]rune) bool {
				return hasDistinctChoice(listStartsOfEach(chars, words, wordRule, innerRule), nil)
			})
	})
}

func listStarts(chars []oracleChar, input []rune, wordRule, innerRule oracleRule) []int {
	starts := wordRule.listWordStarts(chars, input)
	innerRule.next = &wordRule
	for i, c := range chars {
		if !c.startsWord && c.char >= '々' && unicode.In(c.char, unicode.Han, unicode.Hiragana, unicode.Katakana) && innerRule.matches(chars[i:], input, 0) {
			starts = append(starts, i)
		}
	}
	return starts
}

func listStartsOfEach(chars []oracleChar, words [][]rune, wordRule, innerRule oracleRule) (starts [][]int) {
	for _, word := range words {
		starts = append(starts, listStarts(chars, word, wordRule, innerRule))
	}
	return starts
}

// hasDistinctChoice reports whether each list has an element that is not in used nor chosen from another list.
func hasDistinctChoice(lists [][]int, used []int) bool {
	return len(lists) == 0 || slices.ContainsFunc(lists[0], func(choice int) bool {
		return !slices.Contains(used, choice) && hasDistinctChoice(lists[1:], append(used, choice))
	})
}

func (p oraclePrefix) matchesWithTypo(text oracleText) bool {
	return p.matchesFlexibly(text, fuzzyRule, fuzzyRule) || p.matchesAny(text, func(chars []oracleChar, input []rune) bool {
		pinyinStart := findPinyinStart(chars, input)
		return hasFourCharacters(input) && p.listTypoStarts(chars, input) != nil ||
			hasFourCharacters(input) && pinyinStart >= 0 && slices.ContainsFunc(p.listEdits(input, pinyinStart), func(edited []rune) bool { return p.matchesAnyRule(fullRules, chars, edited) }) ||
			slices.ContainsFunc(p.words, func(words [][]rune) bool { return p.matchesWordsWithTypo(chars, words) })
	})
}

func (p oraclePrefix) matchesWordsWithTypo(chars []oracleChar, words [][]rune) bool {
	exactStarts := listStartsOfEach(chars, words, abbreviatedRule, anyFullRule)
	for i, word := range words {
		if starts := slices.Clone(exactStarts); hasFourCharacters(word) {
			if starts[i] = p.listTypoStarts(chars, word); hasDistinctChoice(starts, nil) {
				return true
			}
		}
	}
	return false
}

func (p oraclePrefix) listTypoStarts(chars []oracleChar, input []rune) (starts []int) {
	compact := append(slices.DeleteFunc(slices.Clone(input[:len(input)-1]), unicode.IsSpace), input[len(input)-1])
	for _, edited := range p.listEdits(compact, 0) {
		starts = append(starts, literalRule.listWordStarts(chars, edited)...)
	}
	return starts
}

// listEdits returns input, and each result of one edit at or after index start.
func (p oraclePrefix) listEdits(input []rune, start int) [][]rune {
	key := editsKey{string(input), start}
	if edits, ok := p.edits[key]; ok {
		return edits
	}
	edits := [][]rune{input}
	isEditable := func(i int) bool { return i < len(input) && input[i] != ' ' && !isOracleDigit(input[i]) }
	replace := func(i, count int, runes ...rune) {
		edits = append(edits, slices.Concat(input[:i], runes, input[i+count:]))
	}
	for i := start; i < len(input); i++ {
		if replace(i, 0, anyChar); isEditable(i) {
			if before := []rune(strings.TrimRight(string(input[:i]), " ")); i < len(input)-1 || !isOracleDigit(before[len(before)-1]) {
				replace(i, 1)
			}
			if replace(i, 1, anyChar); isEditable(i + 1) {
				replace(i, 2, input[i+1], input[i])
			}
		}
	}
	p.edits[key] = edits
	return edits
}

type editsKey struct {
	input string
	start int
}
