package index

import (
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// List is a sequence of items that is filtered by linear scan. Their texts are analyzed
// once, for any number of prefixes. It is safe for concurrent use.
type List struct {
	texts       []itemText // in item order
	foldedBytes int
}

type itemText struct {
	itemIndex int
	original  string
	foldedLen int
	*analyzedText
}

// An analyzedText may be shared by several lists.
type analyzedText struct {
	forms           formList
	typoData        atomic.Pointer[typoData] // set on first use
	hasPartialInput bool
	bigrams         textBigrams
}

// typoData is what only a match with a typo needs of a text.
type typoData struct {
	romanized    formList
	wordPrefixes []wordPrefix // of the Spaced and Pinyin forms
}

// NewList analyzes the texts of itemCount items. It calls getTexts once for each item, and
// does not retain the returned slice.
func NewList(itemCount int, getTexts func(itemIndex int) []string) *List {
	return new(List).Rebuild(itemCount, getTexts)
}

// Rebuild is NewList, but reuses the analysis of the texts that l has. It does not modify l.
func (l *List) Rebuild(itemCount int, getTexts func(itemIndex int) []string) *List {
	next, finder := &List{texts: make([]itemText, 0, max(itemCount, len(l.texts)))}, textFinder{texts: l.texts}
	var encoder formEncoder
	for itemIndex := range itemCount {
		for _, original := range getTexts(itemIndex) {
			text, isFound := finder.find(original)
			if !isFound {
				text = encoder.analyze(original)
			}
			text.itemIndex, text.original = itemIndex, original
			next.texts, next.foldedBytes = append(next.texts, text), next.foldedBytes+text.foldedLen
		}
	}
	return next
}

// A textFinder looks up texts that are mostly in their previous order. Until it has missed
// many, it searches only the few after the last result, which is faster than building a map.
type textFinder struct {
	texts                []itemText
	nextIndex, missCount int
	indexByOriginal      map[string]int
}

func (f *textFinder) find(original string) (itemText, bool) {
	const windowSize, maxMissCount = 16, 64
	window := f.texts[f.nextIndex:min(f.nextIndex+windowSize, len(f.texts))]
	if i := slices.IndexFunc(window, func(text itemText) bool { return text.original == original }); i >= 0 {
		f.nextIndex += i + 1
		return window[i], true
	}
	if f.missCount++; f.missCount == maxMissCount {
		f.indexByOriginal = make(map[string]int, len(f.texts))
		for i, text := range f.texts {
			f.indexByOriginal[text.original] = i
		}
	}
	i, isFound := f.indexByOriginal[original]
	if !isFound {
		return itemText{}, false
	}
	f.nextIndex = i + 1
	return f.texts[i], true
}

// SizeInBytes estimates the memory of l once it has been filtered with a typo.
func (l *List) SizeInBytes() int {
	const (
		bytesPerText       = int(unsafe.Sizeof(itemText{}) + unsafe.Sizeof(analyzedText{}) + unsafe.Sizeof(typoData{}))
		bytesPerFoldedByte = 8 // the forms and their word prefixes
	)
	return len(l.texts)*bytesPerText + l.foldedBytes*bytesPerFoldedByte
}

// Filter returns the ascending indexes of the items that match rawPrefix in the first three tiers
// or, if there are none, in TypoTier. An item matches if any of its texts does.
// Items for which include returns false are treated as absent; a nil include accepts
// all. include may be called more than once for an item.
//
// cost bounds the running time. It is at least the length of the folded texts, in bytes.
func (l *List) Filter(rawPrefix string, include func(itemIndex int) bool) (indexes []int, cost int) {
	s := acquireSearcher(Query{Prefix: rawPrefix})
	defer s.release()
	p := &s.prefix
	if p.folded == "" {
		return nil, l.foldedBytes
	}
	var stepCount stepBudget
	matchesAnyForm := func(text *itemText, forms formList, matchesForm func(kind form.Kind, terminated string) bool) (isMatch bool) {
		budget := min(newScanBudget(text.foldedLen), maxFilterSteps-stepCount)
		s.scanner.budget = budget
		for tag, terminated := range forms.iterateForms() {
			if isMatch = matchesForm(tag.kind(), terminated); isMatch {
				break
			}
		}
		stepCount += budget - s.scanner.budget
		return isMatch
	}
	appendMatches := func(matchesText func(*itemText) bool) {
		for i := range l.texts {
			if text := &l.texts[i]; (include == nil || include(text.itemIndex)) && matchesText(text) {
				indexes = append(indexes, text.itemIndex)
			}
		}
	}

	// The patterns of FlexibleTier also match all contiguous input of the lower tiers.
	filter := newPrefilter(p, p.listPatterns(FlexibleTier, &s.analyzer))
	appendMatches(func(text *itemText) bool {
		patterns := filter.selectPatterns(&text.bigrams, nil)
		mayMatchLiterally := p.startsWithSeparator || text.hasPartialInput
		return (len(patterns) > 0 || mayMatchLiterally) && matchesAnyForm(text, text.forms, func(kind form.Kind, terminated string) bool {
			if kind == form.Spaced {
				return s.scanner.matchesAnyPattern(terminated, patterns, pinyin.Abbreviated)
			}
			_, ok := findLiteral(kind, terminated, p.folded)
			return ok
		})
	})
	if len(indexes) == 0 && p.allowsTypo() {
		var encoder formEncoder
		filter = newPrefilter(p, p.listPatterns(TypoTier, &s.analyzer))
		appendMatches(func(text *itemText) bool {
			data := encoder.loadTypoData(text)
			patterns, inputs := filter.selectPatterns(&text.bigrams, data.wordPrefixes), filter.selectInputs(text.forms, data.wordPrefixes)
			matchesWithTypo := func(kind form.Kind, terminated string) bool {
				_, ok := s.scanner.findContiguous(kind, terminated, inputs, true)
				return ok || kind == form.Spaced && s.scanner.matchesAnyPattern(terminated, patterns, pinyin.Fuzzy)
			}
			return len(patterns)+len(inputs) > 0 && matchesAnyForm(text, text.forms, matchesWithTypo) ||
				len(inputs) > 0 && matchesAnyForm(text, data.romanized, matchesWithTypo)
		})
	}
	return slices.Compact(indexes), max(l.foldedBytes, int(stepCount))
}

// A formEncoder analyzes many texts, reusing its buffers.
type formEncoder struct {
	analyzer     form.Analyzer
	buf          []byte
	wordPrefixes []wordPrefix
}

func (e *formEncoder) encode(text string, kinds form.KindSet) formList {
	e.analyzer.SetText(text)
	e.buf = e.buf[:0]
	for kind, rendered := range e.analyzer.IterateForms(kinds) {
		e.buf = appendForm(e.buf, formTag(kind), rendered)
	}
	return formList(e.buf)
}

func (e *formEncoder) analyze(original string) itemText {
	text := &analyzedText{forms: e.encode(original, 1<<form.Folded|1<<form.PartialInput|1<<form.Spaced)}
	for tag, terminated := range text.forms.iterateForms() {
		if tag.kind() == form.Spaced {
			text.bigrams.addForm(trimTerminator(terminated))
		}
		text.hasPartialInput = text.hasPartialInput || tag.kind() == form.PartialInput
	}
	return itemText{foldedLen: len(e.analyzer.TrimmedFolded()), analyzedText: text}
}

func (e *formEncoder) loadTypoData(text *itemText) *typoData {
	if data := text.typoData.Load(); data != nil {
		return data
	}
	data := new(typoData)
	if strings.ContainsFunc(string(text.forms), pinyin.HasReading) {
		data.romanized = e.encode(text.original, typoFormKinds&^(1<<form.Spaced))
	}
	e.wordPrefixes = appendWordPrefixes(appendWordPrefixes(e.wordPrefixes[:0], text.forms), data.romanized)
	slices.Sort(e.wordPrefixes)
	data.wordPrefixes = slices.Clone(slices.Compact(e.wordPrefixes))
	text.typoData.Store(data)
	return data
}
