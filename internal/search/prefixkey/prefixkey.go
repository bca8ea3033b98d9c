// Package prefixkey derives the keys under which a sorted set in Redis finds a text by prefix. A text matches an
// input if one of its keys starts with Normalize(input). No key contains a space or a control character.
//
// The keys are stored, so a change to them, or to folding or readings, needs a migration that rebuilds the index.
package prefixkey

import (
	"slices"
	"strings"
	"sync"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/search/form"
)

// MaxNameKeys bounds the memory that one name takes in an index.
const MaxNameKeys = 32

const nameKinds form.KindSet = 1<<form.Spaced | 1<<form.Pinyin | 1<<form.Initials

var (
	analyzers     = sync.Pool{New: func() any { return new(form.Analyzer) }}
	markerRemover = strings.NewReplacer(" ", "", form.SyllableEnd, "")
)

// Normalize returns text folded and without spaces. That is also the only key of an email.
func Normalize(text string) string { return strings.ReplaceAll(fold.String(text), " ", "") }

// ListForName returns the distinct keys of a display name: the whole of it, and the rest of it from each word,
// as written, in pinyin and in initials. Those as written have priority within MaxNameKeys.
func ListForName(name string) []string { return listKeys(name, true) }

// ListForUsername is ListForName without the keys that start at a later word.
func ListForUsername(username string) []string { return listKeys(username, false) }

func listKeys(name string, includesLaterWords bool) (keys []string) {
	addKey := func(key string) {
		if key != "" && len(keys) < MaxNameKeys && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	addKey(Normalize(name))

	analyzer := analyzers.Get().(*form.Analyzer)
	defer analyzers.Put(analyzer)
	analyzer.SetText(name)
	for kind, rendered := range analyzer.IterateForms(nameKinds) {
		for start := range kind.IterateStarts(string(rendered)) {
			if start > 0 && !includesLaterWords {
				break
			}
			if kind == form.Spaced { // This form omits the punctuation, which input may have.
				span := analyzer.MapToFolded(form.Span{Start: start, End: len(rendered)})
				addKey(markerRemover.Replace(string(analyzer.Folded()[span.Start:])))
				continue
			}
			// In lower case, the markers of ü, zh, ch and sh are v, z, c and s.
			romanized := markerRemover.Replace(string(rendered[start:]))
			addKey(strings.ToLower(romanized))
			addKey(strings.ToLower(strings.ReplaceAll(romanized, form.UmlautMarker, "u")))
		}
	}
	return keys
}
