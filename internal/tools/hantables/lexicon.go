package main

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/search/fold"
)

// minFrequency is the frequency of a word that occurs once in the corpus of the word lists.
const minFrequency = 1e-12

type word struct {
	readings  []reading // distinct, the preferred one first
	frequency float64
	// isCurated is false for a word that only the complete list has.
	isCurated bool
	// isUnconfirmed marks a built-in idiom whose reading the complete list lacks. Many of these
	// readings are archaic.
	isUnconfirmed bool
}

func (w *word) addReading(r reading) {
	if !slices.ContainsFunc(w.readings, func(existing reading) bool { return slices.Equal(existing, r) }) {
		w.readings = append(w.readings, r)
	}
}

// isIdiom reports whether r has the length of an idiom.
func isIdiom(r reading) bool { return len(r) >= 4 }

// A lexicon merges the word lists. Its keys are folded.
type lexicon struct {
	words          map[string]*word
	totalFrequency float64
}

func newLexicon(source *sourceData) *lexicon {
	l := &lexicon{words: map[string]*word{}}
	for _, text := range slices.Sorted(maps.Keys(source.complete)) {
		entry := source.complete[text]
		l.totalFrequency += entry.frequency
		_, isCurated := source.modern[text]
		// The complete list reads 乾 as gan even in names. Where gan is right, it also has the word with 干.
		if i := slices.Index([]rune(text), '乾'); i >= 0 && entry.reading[i] == "gan" && !isCurated {
			continue
		}
		folded := fold.String(text)
		if existing := l.words[folded]; existing == nil || isCurated && !existing.isCurated ||
			isCurated == existing.isCurated && entry.frequency >= existing.frequency {
			l.words[folded] = &word{readings: []reading{entry.reading}, frequency: entry.frequency, isCurated: isCurated}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(source.builtIn)) {
		l.addCuratedReading(fold.String(text), source.builtIn[text])
	}
	for text, syllables := range extraWords {
		l.addCuratedReading(text, strings.Fields(syllables))
	}
	return l
}

// addCuratedReading makes r the preferred reading of text. The previous one remains as a second
// reading unless it belongs to an uncurated idiom, where it is usually a wrong guess.
func (l *lexicon) addCuratedReading(text string, r reading) {
	curated := &word{readings: []reading{r}, isCurated: true, isUnconfirmed: isIdiom(r)}
	if previous := l.words[text]; previous != nil {
		curated.frequency = previous.frequency
		curated.isUnconfirmed = isIdiom(r) && !slices.Equal(previous.readings[0], r)
		if previous.isCurated || !isIdiom(r) {
			curated.addReading(previous.readings[0])
		}
	}
	l.words[text] = curated
}

// listByLength returns the words of two or more characters, shortest first.
func (l *lexicon) listByLength() [][]rune {
	var texts [][]rune
	for text := range l.words {
		if chars := []rune(text); len(chars) >= 2 {
			texts = append(texts, chars)
		}
	}
	slices.SortFunc(texts, func(a, b []rune) int { return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b)) })
	return texts
}

// A span is a half-open range of character indexes.
type span struct{ start, end int }

func (s span) length() int { return s.end - s.start }

// segment returns the most probable segmentation of chars into shorter words and single
// characters, under a unigram model.
func (l *lexicon) segment(chars []rune) []span {
	// The best segmentation of chars[:end] has the log probability scores[end], and its last
	// segment starts at starts[end].
	scores, starts := make([]float64, len(chars)+1), make([]int, len(chars)+1)
	for end := 1; end <= len(chars); end++ {
		scores[end] = math.Inf(-1)
		for start := range end {
			frequency := minFrequency
			if w := l.words[string(chars[start:end])]; w != nil && end-start < len(chars) {
				frequency = max(frequency, w.frequency)
			} else if end-start > 1 {
				continue
			}
			// Rounding resolves ties identically on every architecture.
			if score := scores[start] + math.Round(1e6*math.Log(frequency/l.totalFrequency)); score > scores[end] {
				scores[end], starts[end] = score, start
			}
		}
	}
	var segments []span
	for end := len(chars); end > 0; end = starts[end] {
		segments = append(segments, span{starts[end], end})
	}
	slices.Reverse(segments)
	return segments
}
