package main

import "slices"

const (
	// A segment is well attested if at least this many compounds agree with it.
	minAgreementCount = 10
	// A conflicting reading is an error if more than this many compounds agree with the segment
	// for each one that conflicts with it.
	maxAgreementRatio = 20
	// A second reading gives each character a syllable that it has in at least this share of
	// the curated words.
	minSyllableShare = 0.05
)

// A conflict is a compound word whose reading differs from that of one of its segments, as
// 裙带关系 qun dai guan ji does from 关系 guan xi.
type conflict struct {
	compound, segment *word
	chars             []rune  // of the segment
	start             int     // the segment's index in the compound
	reading           reading // of the segment, according to the compound
	// isExplained reports whether a word that overlaps the segment has the compound's reading, as
	// 生长 does in 生|长期.
	isExplained bool
	// hasSingleChar reports whether a segment of the compound is a single character, which makes
	// the segmentation uncertain.
	hasSingleChar bool
}

// resolveConflicts corrects each uncurated compound that is alone in contradicting a reliable
// segment, and adds a second reading to each word that compounds read in another plausible way.
func (l *lexicon) resolveConflicts() {
	conflicts, agreementCounts := l.findConflicts()
	conflictCounts := map[*word]int{}
	for _, c := range conflicts {
		conflictCounts[c.segment]++
	}
	syllableCounts := l.countCuratedSyllables()
	for _, c := range conflicts {
		agreementCount, isOnlyConflict := agreementCounts[c.segment], conflictCounts[c.segment] == 1
		isError := agreementCount > maxAgreementRatio*conflictCounts[c.segment]

		// An idiom often contains a word by accident, as 东躲西藏 does 西藏.
		isAccidental := c.isExplained || isOnlyConflict && c.compound.isCurated && isIdiom(c.compound.readings[0])
		if !isError && !isAccidental && syllableCounts.isPlausible(c.chars, c.reading) {
			c.segment.addReading(c.reading)
		}

		isSegmentReliable := c.segment.isCurated || agreementCount >= minAgreementCount
		if c.hasSingleChar {
			isSegmentReliable = agreementCount >= minAgreementCount && !c.isExplained
		}
		if isOnlyConflict && isSegmentReliable && !c.compound.isCurated {
			listed := slices.Clone(c.compound.readings[0])
			copy(c.compound.readings[0][c.start:], c.segment.readings[0])
			if !isError || c.hasSingleChar {
				c.compound.addReading(listed)
			}
		}
	}
}

// findConflicts also returns, for each word, the number of compounds that agree with it.
func (l *lexicon) findConflicts() (conflicts []conflict, agreementCounts map[*word]int) {
	agreementCounts = map[*word]int{}
	for _, chars := range l.listByLength() {
		compound, spans := l.words[string(chars)], l.segment(chars)
		for _, s := range spans {
			if s.length() == 1 {
				continue
			}
			segment, segmentReading := l.words[string(chars[s.start:s.end])], compound.readings[0][s.start:s.end]
			if slices.Equal(segment.readings[0], segmentReading) {
				agreementCounts[segment]++
				continue
			}
			isExplained := true
			for i, syllable := range segmentReading {
				if syllable != segment.readings[0][i] && !l.hasSupportingWord(chars, s.start+i, syllable) {
					isExplained = false
				}
			}
			conflicts = append(conflicts, conflict{
				compound: compound, segment: segment, chars: chars[s.start:s.end], start: s.start,
				reading: slices.Clone(segmentReading), isExplained: isExplained,
				hasSingleChar: slices.ContainsFunc(spans, func(s span) bool { return s.length() == 1 }),
			})
		}
	}
	return conflicts, agreementCounts
}

// hasSupportingWord reports whether a shorter curated word within chars reads chars[index] as syllable.
func (l *lexicon) hasSupportingWord(chars []rune, index int, syllable string) bool {
	for start := range index + 1 {
		for end := max(index+1, start+2); end <= len(chars) && end-start < len(chars); end++ {
			if w := l.words[string(chars[start:end])]; w != nil && w.isCurated && w.readings[0][index-start] == syllable {
				return true
			}
		}
	}
	return false
}

// syllableCounts has the number of words in which a character has a syllable.
type syllableCounts map[rune]map[string]int

func (counts syllableCounts) add(char rune, syllable string) {
	if counts[char] == nil {
		counts[char] = map[string]int{}
	}
	counts[char][syllable]++
}

func (counts syllableCounts) isPlausible(chars []rune, r reading) bool {
	for i, char := range chars {
		total := 0
		for _, count := range counts[char] {
			total += count
		}
		if float64(counts[char][r[i]]) < minSyllableShare*float64(total) {
			return false
		}
	}
	return true
}

func (l *lexicon) countCuratedSyllables() syllableCounts {
	counts := syllableCounts{}
	for text, w := range l.words {
		if chars := []rune(text); w.isCurated && !w.isUnconfirmed && len(chars) >= 2 {
			for i, char := range chars {
				counts.add(char, w.readings[0][i])
			}
		}
	}
	return counts
}
