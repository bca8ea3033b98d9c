package index

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math/bits"
	"runtime"
	"strings"
)

// A segment is an immutable set of terms with mutable weights. A term is identified by
// its ordinal, which is its index in (text, ID) order, so comparing ordinals breaks ties
// between equal weights. There are no per-term pointers for the garbage collector to scan.
type segment struct {
	records         string
	offsets         []int     // in records, by ordinal, followed by len(records)
	weights         []float64 // by ordinal
	liveCount       int       // the number of terms that are not tombstones
	idTable         []uint32  // a hash table from ID to ordinal; see findIDSlot
	tables          [tableCount]keyTable
	termsWithSounds ordinalSet // the terms that have a Sound form
	activeMerge     *merge     // the merge that has this segment as a source, or nil; guarded by Index.writeMu
}

// minTermsForGC is the term count from which newSegment forces a garbage collection.
const minTermsForGC = 100_000

// newSegment builds a segment on up to workerCount goroutines. If an ID occurs more than once in terms, the last term wins.
func newSegment(terms []encodedTerm, workerCount int) *segment {
	// order[ordinal].value is the term's index in terms.
	order := sortTerms(terms, workerCount)
	s := &segment{}
	s.copyRecords(terms, order)
	if len(order) >= minTermsForGC {
		runtime.GC() // frees terms, so that the key tables reuse its memory and do not raise the peak
	}

	firstTasks := [...]func(){func() { s.buildIDTable(order) }, s.collectKeys}
	runTasks(workerCount, len(firstTasks), func(_, i int) { firstTasks[i]() })

	scratch := make([][]sortItem, workerCount) // by worker
	scratch[0] = order
	runTasks(workerCount, len(s.tables), func(worker, id int) {
		scratch[worker] = s.tables[id].buildIndexes(tableID(id), s.weights, scratch[worker])
	})
	s.markTermsWithSounds()
	return s
}

// sortTerms returns an item for each of terms, in (text, ID) order.
func sortTerms(terms []encodedTerm, workerCount int) []sortItem {
	abbreviateText := func(i uint64, offset int) uint64 { return abbreviateKey(decodeRecord(terms[i].record).text[offset:]) }
	compareTerms := func(i, j uint64) int {
		a, b := decodeRecord(terms[i].record), decodeRecord(terms[j].record)
		return cmp.Or(strings.Compare(a.text, b.text), strings.Compare(a.id, b.id))
	}
	items := make([]sortItem, len(terms))
	for i := range uint64(len(terms)) {
		items[i] = sortItem{abbreviateText(i, 0), i}
	}
	sortOrder{abbreviateText, compareTerms, compareTerms}.sortItemsConcurrently(items, workerCount)
	return items
}

// copyRecords copies the records and weights of terms into s, in ordinal order.
func (s *segment) copyRecords(terms []encodedTerm, order []sortItem) {
	totalBytes := 0
	for _, t := range terms {
		totalBytes += len(t.record)
	}
	var records strings.Builder
	records.Grow(totalBytes)
	s.offsets, s.weights = make([]int, len(terms)+1), make([]float64, len(terms))
	for ordinal, item := range order {
		t := terms[item.value]
		records.WriteString(t.record)
		s.offsets[ordinal+1], s.weights[ordinal] = records.Len(), t.weight
	}
	s.records, s.liveCount = records.String(), len(terms)
}

// buildIDTable fills s.idTable. Of two terms with the same ID, the one that came
// first in newSegment's input becomes a tombstone.
func (s *segment) buildIDTable(order []sortItem) {
	s.idTable = make([]uint32, s.termCount()*3/2+1)
	for ordinal := range uint32(s.termCount()) {
		slot, tag := s.findIDSlot(s.recordAt(ordinal).id)
		newer := ordinal
		if *slot != 0 {
			older := *slot & maxOrdinal
			if order[older].value > order[newer].value {
				newer, older = older, newer
			}
			s.weights[older] = tombstone
			s.liveCount--
		}
		*slot = tag | newer
	}
}

var idHashSeed = maphash.MakeSeed()

// findIDSlot returns the slot of s.idTable that contains id or, if there is none, the
// empty slot for it. The table uses open addressing with linear probing. A slot is 0 if
// empty, and otherwise tag|ordinal. The tag is a nonzero 4-bit fingerprint of the hash,
// which avoids decoding most colliding records.
func (s *segment) findIDSlot(id string) (slot *uint32, tag uint32) {
	hash := maphash.String(idHashSeed, id)
	tag = uint32(hash%15+1) << ordinalBits
	for i, _ := bits.Mul64(hash, uint64(len(s.idTable))); ; i++ {
		if i == uint64(len(s.idTable)) {
			i = 0
		}
		if entry := s.idTable[i]; entry == 0 || entry&^maxOrdinal == tag && s.recordAt(entry&maxOrdinal).id == id {
			return &s.idTable[i], tag
		}
	}
}

// findOrdinal returns the ordinal of the live term with the given ID.
func (s *segment) findOrdinal(id string) (ordinal uint32, ok bool) {
	slot, _ := s.findIDSlot(id)
	ordinal = *slot & maxOrdinal
	return ordinal, *slot != 0 && s.weights[ordinal] != tombstone
}

// collectKeys fills each key table with its unsorted keys. It counts them first, to
// allocate the exact capacity.
func (s *segment) collectKeys() {
	var keyCounts [tableCount]int
	for ordinal := range uint32(s.termCount()) {
		for id := range s.iterateKeys(ordinal) {
			keyCounts[id]++
		}
	}
	for id, keyCount := range keyCounts {
		s.tables[id] = keyTable{records: s.records, keys: make([]key, 0, keyCount)}
	}
	for ordinal := range uint32(s.termCount()) {
		for id, k := range s.iterateKeys(ordinal) {
			s.tables[id].keys = append(s.tables[id].keys, k)
		}
	}
}

func (s *segment) markTermsWithSounds() {
	s.termsWithSounds = newOrdinalSet(s.termCount())
	for _, id := range soundTableIDs {
		for _, k := range s.tables[id].keys {
			s.termsWithSounds.add(k.ordinal())
		}
	}
}

// iterateKeys yields every key of one term, with the ID of its table.
func (s *segment) iterateKeys(ordinal uint32) iter.Seq2[tableID, key] {
	return func(yield func(tableID, key) bool) {
		for id, offset := range iterateKeyOffsets(s.encodedRecordAt(ordinal)) {
			if !yield(id, newKey(ordinal, s.offsets[ordinal]+offset)) {
				return
			}
		}
	}
}

// termCount returns the number of terms, including tombstones.
func (s *segment) termCount() int { return len(s.weights) }

func (s *segment) encodedRecordAt(ordinal uint32) string {
	return s.records[s.offsets[ordinal]:s.offsets[ordinal+1]]
}

func (s *segment) recordAt(ordinal uint32) record { return decodeRecord(s.encodedRecordAt(ordinal)) }
