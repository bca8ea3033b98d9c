package index

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// Range is a range of a text, in UTF-16 code units.
type Range struct{ Start, Length int }

// Highlights computes the ranges of h.Text that the prefix matched, in ascending order and
// without overlap. It returns nil for an Alias match.
func (h Hit) Highlights() (ranges []Range) {
	if h.Kind == Alias || h.rawPrefix == "" {
		return nil
	}
	if folded := fold.String(h.rawPrefix); h.Kind <= Prefix && strings.HasPrefix(h.foldedText, folded) {
		return []Range{mapToOriginal(h.Text, form.Span{End: len(folded)})}
	}
	s := acquireSearcher(Query{Prefix: h.rawPrefix})
	defer s.release()
	spans := s.findSpans(h)
	slices.SortFunc(spans, func(a, b form.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		r := mapToOriginal(h.Text, span)
		if last := len(ranges) - 1; last >= 0 && r.Start < ranges[last].Start+ranges[last].Length {
			ranges[last].Length = max(ranges[last].Length, r.Start+r.Length-ranges[last].Start)
		} else {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// findSpans returns the ranges of h's folded text that s.prefix matches in the way that h reports.
func (s *searcher) findSpans(h Hit) []form.Span {
	if h.Tier >= FlexibleTier {
		s.patterns = s.prefix.listPatterns(h.Tier, &s.analyzer)
	}
	s.analyzer.SetText(h.Text)
	s.scanner.budget = 2 * newScanBudget(len(h.foldedText))
	var spans []form.Span
	switch {
	case h.Tier == FlexibleTier:
	case h.Kind == Typo:
		spans = s.findContiguousSpans(h.Kind, typoFormKinds)
	case h.Kind == Pinyin:
		spans = s.findContiguousSpans(h.Kind, form.AllKinds&^(1<<form.Pinyin-1))
	case s.prefix.startsWithSeparator:
		spans = s.findContiguousSpans(h.Kind, 1<<form.Folded|1<<form.PartialInput)
	default:
		spans = s.findContiguousSpans(h.Kind, 1<<form.PartialInput|1<<form.Spaced)
	}
	// Prefer the strictest style: shang is 上, not the initials and syllables of several characters.
	for style := pinyin.Literal; spans == nil && h.Tier >= FlexibleTier && style <= pinyin.Fuzzy; style++ {
		spans = s.findPatternSpans(style)
	}
	return spans
}

// findContiguousSpans returns the first contiguous match in the forms of the given kinds, or nil.
func (s *searcher) findContiguousSpans(matchKind Kind, kinds form.KindSet) []form.Span {
	for kind, text := range s.analyzer.IterateForms(kinds) {
		terminated := string(text) + terminator
		if kind < form.Spaced {
			if span, ok := findLiteral(kind, terminated, s.prefix.folded); ok {
				return []form.Span{span}
			}
		} else if span, ok := s.scanner.findContiguous(kind, terminated, s.prefix.inputs, matchKind == Typo); ok && (matchKind != Prefix || span.Start == 0) {
			return []form.Span{s.analyzer.MapToFolded(span)}
		}
	}
	return nil
}

// findPatternSpans returns the match of each word of the first of s.patterns that matches, or nil.
func (s *searcher) findPatternSpans(maxStyle pinyin.Style) (spans []form.Span) {
	for _, text := range s.analyzer.IterateForms(1 << form.Spaced) {
		if s.scanner.matchesAnyPattern(string(text)+terminator, s.patterns, maxStyle) {
			for _, span := range s.scanner.assigned {
				spans = append(spans, s.analyzer.MapToFolded(span))
			}
			break
		}
	}
	return spans
}

// mapToOriginal returns the range of the original text that folds to span, including any
// trailing combining marks.
func mapToOriginal(text string, span form.Span) Range {
	folded := make([]byte, 0, 64)
	start, end := 0, 0
	for _, char := range text {
		previousLen := len(folded)
		folded = fold.AppendRune(folded, char)
		if previousLen >= span.End && len(folded) > previousLen {
			break
		}
		end += utf16.RuneLen(char)
		if len(folded) <= span.Start {
			start = end
		}
	}
	return Range{start, end - start}
}
