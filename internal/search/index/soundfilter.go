package index

import (
	"math/bits"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/form"
	"github.com/foyer/foyer/internal/search/pinyin"
)

// A soundFilter is a blocked Bloom filter of the prefixes of all inputs that match a table of Sound
// forms in the Abbreviated style. Any letter can be an initial, so a walk of such a table visits
// hundreds of nodes even for a word that is not pinyin. The filter rejects most of those words with
// one read. A nil filter rejects nothing.
type soundFilter []uint64

// An inputPrefix is the first ASCII characters of an input, spaces aside, packed one per byte.
type inputPrefix uint64

const (
	minInputPrefixLen = 3
	maxInputPrefixLen = 6
	// maxFilterStepsPerKey bounds the time to build a filter. A natural text needs about a tenth of it, but the
	// prefixes of a run of polyphonic characters multiply.
	maxFilterStepsPerKey = 256
)

func (p inputPrefix) append(char byte) inputPrefix { return p<<8 | inputPrefix(char) }
func (p inputPrefix) hasMinLen(n int) bool         { return p>>(8*(n-1)) != 0 }

// locate returns the index of the block of p, and its bits in that block.
func (f soundFilter) locate(p inputPrefix) (blockIndex, mask uint64) {
	hi, lo := bits.Mul64(uint64(p), 0x9e3779b97f4a7c15)
	hash := (hi ^ lo) * 0xbf58476d1ce4e5b9
	blockIndex, _ = bits.Mul64(hash, uint64(len(f)))
	return blockIndex, 1<<(hash>>16%64) | 1<<(hash>>22%64) | 1<<(hash>>28%64)
}

// mayMatch returns false only if word matches no key in the Abbreviated style.
func (f soundFilter) mayMatch(word string) bool {
	var p inputPrefix
	for i := 0; i < len(word) && word[i] < utf8.RuneSelf && !p.hasMinLen(maxInputPrefixLen); i++ {
		if word[i] != ' ' {
			p = p.append(word[i])
		}
	}
	if f == nil || !p.hasMinLen(minInputPrefixLen) {
		return true
	}
	blockIndex, mask := f.locate(p)
	return f[blockIndex]&mask == mask
}

type soundFilterBuilder struct {
	filter soundFilter
	groups *[256]form.SoundGroup
	budget stepBudget
}

// buildSoundFilter returns the filter of t, in which a match must cover minCharCount characters.
func (t *keyTable) buildSoundFilter(minCharCount int) soundFilter {
	blockCount := 2 * len(t.keys)
	if minCharCount > 0 { // There are fewer prefixes without initials.
		blockCount = 1 + len(t.keys)/4
	}
	b := soundFilterBuilder{make(soundFilter, blockCount), form.GetSoundGroups(), stepBudget(maxFilterStepsPerKey * len(t.keys))}
	for _, k := range t.keys {
		if b.addContinuations(0, t.records[k.offset():], minCharCount); b.budget < 0 {
			return nil
		}
	}
	return b.filter
}

// addContinuations adds each prefix that continues p with the characters of a terminated Sound form.
func (b *soundFilterBuilder) addContinuations(p inputPrefix, terminated string, minCharCount int) {
	if terminated[0] == terminator[0] || !b.budget.tryConsume() {
		return
	}
	code, rest := form.SoundCode{terminated[0], terminated[1]}, terminated[len(form.SoundCode{}):]
	for _, spelling := range b.groups[code[0]].GetSpellings(code[1], restrictStyle(pinyin.Abbreviated, minCharCount)) {
		if extended := b.addSpelling(p, spelling); !extended.hasMinLen(maxInputPrefixLen) {
			b.addContinuations(extended, rest, minCharCount-1)
		}
	}
}

// addSpelling adds the prefixes that continue p with a prefix of spelling, and returns the longest.
func (b *soundFilterBuilder) addSpelling(p inputPrefix, spelling string) inputPrefix {
	for i := 0; i < len(spelling) && !p.hasMinLen(maxInputPrefixLen); i++ {
		if p = p.append(spelling[i]); p.hasMinLen(minInputPrefixLen) {
			blockIndex, mask := b.filter.locate(p)
			b.filter[blockIndex] |= mask
		}
	}
	return p
}
