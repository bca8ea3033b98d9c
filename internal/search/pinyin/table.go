package pinyin

import (
	_ "embed"
	"iter"
	"strings"
)

// Each table has a header line, and then lines of tab-separated fields.
//
//go:generate go run ../../tools/hantables characters.txt phrases.txt surnames.txt
var (
	//go:embed characters.txt
	characterTable string // syllables, and the characters that have them as readings
	//go:embed phrases.txt
	phraseTable string // a folded phrase, its reading, and optionally a second reading
	//go:embed surnames.txt
	surnameTable string // a folded surname and its reading
)

// iterateRows yields the first field and the remainder of each line of table after the header.
func iterateRows(table string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		_, rows, _ := strings.Cut(table, "\n")
		for line := range strings.Lines(rows) {
			first, rest, _ := strings.Cut(strings.TrimSpace(line), "\t")
			if !yield(first, rest) {
				return
			}
		}
	}
}

// A runeMap maps runes to slices by array indexing. It holds fewer than 65,536 slices, and
// takes two bytes for every rune up to its greatest key.
type runeMap[T any] struct {
	positions []uint16 // indexed by rune; one more than an index into values, or zero
	values    [][]T
}

// put maps each of keys to value.
func (m *runeMap[T]) put(value []T, keys ...rune) {
	m.values = append(m.values, value)
	for _, key := range keys {
		if missingCount := int(key) + 1 - len(m.positions); missingCount > 0 {
			m.positions = append(m.positions, make([]uint16, missingCount)...)
		}
		m.positions[key] = uint16(len(m.values))
	}
}

func (m *runeMap[T]) get(key rune) []T {
	if uint(key) >= uint(len(m.positions)) || m.positions[key] == 0 {
		return nil
	}
	return m.values[m.positions[key]-1]
}
