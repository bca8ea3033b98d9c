package index

// tombstone is the weight of a deleted or replaced term. Its record and keys
// remain in the segment until the next merge.
const tombstone = -1

// A weightUpdate sets a term's weight and updates the max tree above one of its keys.
// Locating the key is the expensive step, so it is done before Index.mu is locked.
type weightUpdate struct {
	segment  *segment
	table    *keyTable
	keyIndex int
	ordinal  uint32
	weight   float64
}

// appendWeightUpdates appends one update for each key of the live term with the
// given ID. It appends none if the term is not found or already has that weight.
func appendWeightUpdates(updates []weightUpdate, segments []*segment, id string, weight float64) []weightUpdate {
	s, ordinal := findTerm(segments, id)
	if s == nil || s.weights[ordinal] == weight {
		return updates
	}
	for tableID, k := range s.iterateKeys(ordinal) {
		table := &s.tables[tableID]
		updates = append(updates, weightUpdate{s, table, table.findKeyIndex(k), ordinal, weight})
	}
	return updates
}

func applyWeightUpdates(updates []weightUpdate) {
	for _, u := range updates {
		s := u.segment
		if u.weight == tombstone && s.weights[u.ordinal] != tombstone {
			s.liveCount--
		}
		s.weights[u.ordinal] = u.weight
		u.table.updateMaxTree(u.keyIndex, s.weights)
	}
}
