// Package dedupe merges the items of a batch that have the same key.
package dedupe

// MergeByKey returns one item per key, in the order of first occurrence. It folds the items of a key with merge.
func MergeByKey[T any](items []T, getKey func(T) string, merge func(earlier, later T) T) (merged []T) {
	indexByKey := make(map[string]int, len(items))
	for _, item := range items {
		key := getKey(item)
		if i, isDuplicate := indexByKey[key]; isDuplicate {
			merged[i] = merge(merged[i], item)
		} else {
			indexByKey[key], merged = len(merged), append(merged, item)
		}
	}
	return merged
}
