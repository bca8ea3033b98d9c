package form

import (
	"cmp"
	"iter"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/search/pinyin"
)

// A rendering determines one form of the analyzed text.
type rendering struct {
	kind     Kind
	spelling *spelling
	reading  []pinyin.Syllable // parallel to spelling.chars, if kind is romanized
}

// IterateForms yields the forms of the text whose kind is in kinds. Each is valid until the
// next. The Spaced form and those derived from it are followed by the same for the text's
// second spelling, if it has one: Müller is also mueller, and القاهرة is also قاهره.
func (a *Analyzer) IterateForms(kinds KindSet) iter.Seq2[Kind, []byte] {
	return func(yield func(Kind, []byte) bool) {
		if kinds.Contains(Folded) && a.hasPunctuatedWord && !yield(Folded, a.TrimmedFolded()) {
			return
		}
		if kinds.Contains(PartialInput) {
			for partialInput := range a.iteratePartialInputs() {
				if !yield(PartialInput, partialInput) {
					return
				}
			}
		}
		yieldForm := func(r rendering) bool { return !kinds.Contains(r.kind) || yield(r.kind, a.render(r)) }
		for i := range a.listSpellings() {
			s := &a.spellings[i]
			if !yieldForm(rendering{Spaced, s, nil}) ||
				a.hasUnspaced && !yieldForm(rendering{Sound, s, nil}) ||
				a.hasAccents && i == 0 && !yieldForm(rendering{Accented, s, nil}) {
				return
			}
			if a.hanCount == 0 || kinds < 1<<Pinyin {
				continue
			}
			for _, reading := range a.read(s) {
				for kind := Pinyin; kind < KindCount; kind++ {
					// Input for a form that includes Han has a character and then the pinyin of another.
					if (a.hanCount > 1 || !kind.IncludesHan()) && !yieldForm(rendering{kind, s, reading}) {
						return
					}
				}
			}
		}
	}
}

// read returns the readings of s in context.
func (a *Analyzer) read(s *spelling) [][]pinyin.Syllable {
	a.originals = a.originals[:0]
	for i, offset := range s.offsets {
		if s.chars[i] == ' ' {
			a.originals = append(a.originals, ' ')
		} else {
			a.originals = append(a.originals, cmp.Or(a.sources[offset].original, s.chars[i]))
		}
	}
	return a.reader.Read(s.chars, a.originals)
}

func (a *Analyzer) render(r rendering) []byte {
	a.current, a.buf = r, a.appendChars(a.buf[:0], r, 0, len(r.spelling.chars))
	return a.buf
}

// appendChars appends the part of the form for r.spelling.chars[lo:hi] to dst.
func (a *Analyzer) appendChars(dst []byte, r rendering, lo, hi int) []byte {
	if r.kind == Spaced {
		for _, char := range r.spelling.chars[lo:hi] {
			dst = utf8.AppendRune(dst, char)
		}
		return dst
	}
	for i := lo; i < hi; i++ {
		switch char := r.spelling.chars[i]; {
		case r.kind == Sound:
			if char != ' ' {
				code := GetSoundCode(char)
				dst = append(dst, code[0], code[1])
			}
		case r.kind == Accented && char != ' ':
			dst = a.sources[r.spelling.offsets[i]].accents.Append(utf8.AppendRune(dst, char))
		case r.reading != nil && r.reading[i] != 0:
			dst = append(dst, r.kind.Romanize(r.reading[i])...)
			if r.kind.IncludesHan() {
				dst = utf8.AppendRune(append(dst, HanMarker[0]), char)
			}
			dst = append(dst, SyllableEnd[0])
		default:
			dst = utf8.AppendRune(dst, char)
		}
	}
	return dst
}

// A Span is a half-open byte range.
type Span struct{ Start, End int }

// MapToFolded returns the range of the folded text that corresponds to span, without any
// trailing separator. span is a range of the form that [Analyzer.IterateForms] yielded last, whose
// kind must not be Folded or PartialInput.
func (a *Analyzer) MapToFolded(span Span) (folded Span) {
	s := a.current.spelling
	var buf [32]byte
	for i, formOffset := 0, 0; i < len(s.chars) && formOffset < span.End; i++ {
		if formOffset <= span.Start {
			folded.Start = int(s.offsets[i])
		}
		if s.chars[i] != ' ' {
			folded.End = int(s.offsets[i]) + utf8.RuneLen(s.chars[i])
		}
		formOffset += len(a.appendChars(buf[:0], a.current, i, i+1))
	}
	return folded
}
