package index

import (
	"iter"

	"github.com/foyer/foyer/internal/search/form"
)

// A key is a posting: it packs a term's ordinal with an offset in segment.records. The
// key's text runs from that offset to the next terminator. The bit widths limit a
// segment to 268 million terms and 64 GiB of records.
type key uint64

const (
	ordinalBits = 28
	maxOrdinal  = 1<<ordinalBits - 1
	offsetBits  = 64 - ordinalBits
)

func newKey(ordinal uint32, offset int) key { return key(ordinal)<<offsetBits | key(offset) }
func (k key) ordinal() uint32               { return uint32(k >> offsetBits) }
func (k key) offset() int                   { return int(k & (1<<offsetBits - 1)) }

// A tableID identifies one of a segment's key tables. There is one for each formTag, with
// a key at each start of those forms, and two more.
type tableID uint8

const (
	textTable       tableID = iota // the folded text, from its start
	innerSoundTable                // every Sound form, from each character that does not start a word
	firstFormTable
	wordTable  = firstFormTable + tableID(form.Spaced) // omits the keys that textTable has
	tableCount = firstFormTable + tableID(formTagCount)
)

func (t formTag) tableID() tableID { return firstFormTable + tableID(t) }

// iterateKeyOffsets yields the table of each key of an encoded record, and its offset in encoded.
func iterateKeyOffsets(encoded string) iter.Seq2[tableID, int] {
	return func(yield func(tableID, int) bool) {
		r := decodeRecord(encoded)
		if !yield(textTable, 0) {
			return
		}
		if r.isSpaced {
			for start := range form.Spaced.IterateStarts(r.folded) {
				if start > 0 && !yield(wordTable, start) {
					return
				}
			}
		}
		spaced, formOffset := r.folded, len(encoded)-len(r.forms)
		for tag, terminated := range r.forms.iterateForms() {
			formOffset++ // the tag
			text := trimTerminator(terminated)
			if tag.kind() == form.Spaced {
				spaced = text
			}
			if tag.kind() == form.Sound {
				for start, startsWord := range form.IterateSoundStarts(spaced) {
					id := innerSoundTable
					if startsWord {
						id = tag.tableID()
					}
					if !yield(id, formOffset+start) {
						return
					}
				}
			} else {
				for start := range tag.kind().IterateStarts(text) {
					if !yield(tag.tableID(), formOffset+start) {
						return
					}
				}
			}
			formOffset += len(terminated)
		}
	}
}
