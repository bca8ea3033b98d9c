package index

import "unsafe"

// SizeInBytes returns an estimate of the heap memory that x retains.
func (x *Index) SizeInBytes() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	size := int(unsafe.Sizeof(*x))
	for _, s := range x.segments {
		size += int(unsafe.Sizeof(*s)) + len(s.records) + sizeOfSlice(s.offsets) + sizeOfSlice(s.weights) + sizeOfSlice(s.idTable) + sizeOfSlice(s.termsWithSounds)
		for i := range s.tables {
			t := &s.tables[i]
			size += sizeOfSlice(t.keys) + sizeOfSlice(t.branches) + sizeOfSlice(t.labels) + sizeOfSlice(t.firstRuneIndex) + sizeOfSlice(t.soundFilter) + sizeOfSlice(t.nextLetters) + sizeOfSlice(t.maxTree)
			for _, blocks := range t.maxTree {
				size += sizeOfSlice(blocks)
			}
		}
	}
	return size
}

func sizeOfSlice[T any](s []T) int { return cap(s) * int(unsafe.Sizeof(*new(T))) }
