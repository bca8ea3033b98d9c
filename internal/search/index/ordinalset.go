package index

// An ordinalSet is a bitset of the terms of a segment.
type ordinalSet []uint64

func newOrdinalSet(termCount int) ordinalSet { return make(ordinalSet, (termCount+63)/64) }

func (s ordinalSet) add(ordinal uint32)           { s[ordinal/64] |= 1 << (ordinal % 64) }
func (s ordinalSet) contains(ordinal uint32) bool { return s[ordinal/64]&(1<<(ordinal%64)) != 0 }
