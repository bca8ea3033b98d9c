package autocomplete

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// typingTimeout is the time without a further keystroke after which typing has ended.
	typingTimeout = 3 * time.Second
	// privateTextTTL is how long the beginnings of a private text are recognized. It spans several prunes.
	privateTextTTL = 4 * missPruneInterval
	// maxBufferedMisses bounds both the pending misses and the private texts of a collection.
	// A frequent prefix is very likely to occur while the buffer has capacity.
	maxBufferedMisses = 2000
	// maxRecentMisses bounds the scan for the text that a Japanese input method replaced, which has no key to look up.
	maxRecentMisses = 16
)

// pendingMiss is the occurrences of a prefix, exactly as typed, within one missFlushInterval.
type pendingMiss struct {
	keystroke
	count      int
	occurredAt time.Time
}

// missBuffer holds each miss until typing has ended. It does not identify callers, as a
// cached response has none: a search supersedes one occurrence of the pending miss that it
// extends, converts or shortens by a character. The zero value is an empty buffer.
type missBuffer struct {
	pendingCount atomic.Int32 // written under mu

	mu sync.Mutex
	// pendingByParent groups the pending misses by keystroke.getParent, oldest first.
	pendingByParent map[string][]pendingMiss
	recentMisses    []keystroke          // the convertible ones, oldest first; some are no longer pending
	privateTexts    map[string]time.Time // when each result of findPrivateText last occurred
}

// recordHit records a search that had results. It takes no lock unless a miss is pending.
func (b *missBuffer) recordHit(prefix string) {
	if b.pendingCount.Load() == 0 {
		return
	}
	current := newKeystroke(prefix)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.removePredecessor(current)
}

// recordMiss records a search that had no results.
func (b *missBuffer) recordMiss(prefix string, now time.Time) {
	privateText, isPrivate := findPrivateText(prefix)
	current := newKeystroke(prefix)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pendingByParent == nil {
		b.pendingByParent, b.privateTexts = map[string][]pendingMiss{}, map[string]time.Time{}
	}
	b.removePredecessor(current)
	if !isPrivate {
		b.addPending(current, now)
	} else if len(b.privateTexts) < maxBufferedMisses {
		b.privateTexts[privateText] = now
	}
}

func (b *missBuffer) addPending(current keystroke, now time.Time) {
	parent := current.getParent()
	siblings := b.pendingByParent[parent]
	if i := findNewest(siblings, current.equals); i >= 0 && now.Sub(siblings[i].occurredAt) < missFlushInterval {
		siblings[i].count++
	} else if b.pendingCount.Load() < maxBufferedMisses {
		b.pendingByParent[parent] = append(siblings, pendingMiss{current, 1, now})
		b.pendingCount.Add(1)
	}
	if current.isConvertible() {
		b.recentMisses = append(b.recentMisses[max(0, len(b.recentMisses)+1-maxRecentMisses):], current)
	}
}

// removePredecessor removes the occurrence that most likely was the keystroke before current, if any.
func (b *missBuffer) removePredecessor(current keystroke) {
	// A debounced client skips keystrokes, so the predecessor can be any beginning of current.
	for parent := current.folded; parent != ""; {
		if parent = trimLastRune(parent); b.removeOccurrence(parent, current.extends) {
			return
		}
	}
	if strings.ContainsFunc(current.text, func(r rune) bool { return isKana(r) || isHan(r) }) {
		for _, recent := range slices.Backward(b.recentMisses) {
			if current.converts(recent) && b.removeOccurrence(recent.getParent(), recent.equals) {
				return
			}
		}
	}
	// A deletion removes a character, or one jamo of a Hangul syllable. A deletion of
	// several characters is indistinguishable from another user who starts to type.
	if !b.removeOccurrence(current.folded, func(keystroke) bool { return true }) {
		b.removeOccurrence(current.getParent(), func(sibling keystroke) bool { return trimLastRune(sibling.folded) == current.folded })
	}
}

// removeOccurrence removes one occurrence of the newest pending miss of parent for which isMatch is true.
func (b *missBuffer) removeOccurrence(parent string, isMatch func(keystroke) bool) (isRemoved bool) {
	siblings := b.pendingByParent[parent]
	i := findNewest(siblings, isMatch)
	if i < 0 {
		return false
	}
	if siblings[i].count--; siblings[i].count == 0 {
		b.shrinkGroup(parent, slices.Delete(siblings, i, i+1))
	}
	return true
}

// shrinkGroup replaces the pending misses of parent with remaining.
func (b *missBuffer) shrinkGroup(parent string, remaining []pendingMiss) {
	b.pendingCount.Add(int32(len(remaining) - len(b.pendingByParent[parent])))
	if len(remaining) == 0 {
		delete(b.pendingByParent, parent)
	} else {
		b.pendingByParent[parent] = remaining
	}
}

// drain removes and returns the misses at which typing had ended by now. It also returns those that remain pending.
func (b *missBuffer) drain(now time.Time) (ended, pending []Miss) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for parent, siblings := range b.pendingByParent {
		var remaining []pendingMiss
		for _, miss := range siblings {
			if now.Sub(miss.occurredAt) >= typingTimeout {
				ended = append(ended, Miss{Prefix: miss.text, Count: miss.count})
			} else {
				pending, remaining = append(pending, Miss{Prefix: miss.text, Count: miss.count}), append(remaining, miss)
			}
		}
		b.shrinkGroup(parent, remaining)
	}
	maps.DeleteFunc(b.privateTexts, func(_ string, occurredAt time.Time) bool { return now.Sub(occurredAt) > privateTextTTL })
	return ended, pending
}

// discardPending removes all pending misses.
func (b *missBuffer) discardPending() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.pendingByParent)
	b.pendingCount.Store(0)
}

// getPrivateTexts returns the private texts that occurred within privateTextTTL.
func (b *missBuffer) getPrivateTexts() privateTextSet {
	b.mu.Lock()
	texts := slices.Collect(maps.Keys(b.privateTexts))
	b.mu.Unlock()
	return newPrivateTextSet(texts)
}

// findNewest returns the index of the last of misses for which isMatch is true, or -1.
func findNewest(misses []pendingMiss, isMatch func(keystroke) bool) int {
	for i := len(misses) - 1; i >= 0; i-- {
		if isMatch(misses[i].keystroke) {
			return i
		}
	}
	return -1
}
