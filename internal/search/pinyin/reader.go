// Package pinyin assigns readings, which are toneless pinyin syllables, to Chinese characters.
package pinyin

import (
	"slices"
	"unicode"
)

// A Reader assigns readings to one text at a time, reusing its buffers. The zero value is
// ready to use.
type Reader struct {
	inContext, withSurname, withSecondReadings []Syllable

	sequences [3][]Syllable
}

// Read returns one to three distinct reading sequences of a text. chars is the folded text, and
// originals[i] is the rune that chars[i] was folded from. The sequences are, in this order:
//
//   - The reading in context, by forward maximum matching against the phrase table. A character
//     outside any phrase has its default reading.
//   - The first sequence, with the surname reading for the characters that start the text after
//     any spaces, punctuation and symbols: 曾伟 is zeng wei as well as ceng wei.
//   - The first sequence, with the second reading of each phrase that has one: 同行 is tong xing
//     as well as tong hang.
//
// Each sequence is parallel to chars: its element i is one of GetReadings(chars[i]), or zero if
// there are none. The result is valid until the next call.
func (r *Reader) Read(chars, originals []rune) [][]Syllable {
	r.readPhrases(chars, originals)
	sequences := append(r.sequences[:0], r.inContext)
	if r.readSurname(chars) {
		sequences = append(sequences, r.withSurname)
	}
	if !slices.ContainsFunc(sequences, func(s []Syllable) bool { return slices.Equal(s, r.withSecondReadings) }) {
		sequences = append(sequences, r.withSecondReadings)
	}
	return sequences
}

// readPhrases sets r.inContext and r.withSecondReadings.
func (r *Reader) readPhrases(chars, originals []rune) {
	characters, phrases := loadCharacters(), loadPhrases()
	first, second := r.inContext[:0], r.withSecondReadings[:0]
	for len(first) < len(chars) {
		switch p := phrases.matchLongest(chars[len(first):]); {
		case p == nil:
			syllable := characters.getDefaultReading(chars[len(first)], originals[len(first)])
			first, second = append(first, syllable), append(second, syllable)
		case p.secondReading == nil:
			first, second = append(first, p.reading...), append(second, p.reading...)
		default:
			first, second = append(first, p.reading...), append(second, p.secondReading...)
		}
	}
	r.inContext, r.withSecondReadings = first, second
}

// readSurname reports whether chars starts with a surname whose reading differs from that in
// r.inContext, and if so sets r.withSurname.
func (r *Reader) readSurname(chars []rune) bool {
	start := slices.IndexFunc(chars, func(char rune) bool { return HasReading(char) || unicode.IsLetter(char) || unicode.IsDigit(char) })
	if start < 0 {
		return false
	}
	surname := loadSurnames().matchLongest(chars[start:])
	if surname == nil || slices.Equal(surname.reading, r.inContext[start:][:len(surname.reading)]) {
		return false
	}
	r.withSurname = append(r.withSurname[:0], r.inContext...)
	copy(r.withSurname[start:], surname.reading)
	return true
}
