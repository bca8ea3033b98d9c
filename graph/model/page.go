package model

func newPageInfo[T any](nodes []T, encodeCursor func(*T) string, hasNext, hasPrevious bool) *PageInfo {
	info := &PageInfo{HasNextPage: hasNext, HasPreviousPage: hasPrevious}
	if n := len(nodes); n > 0 {
		info.StartCursor, info.EndCursor = new(encodeCursor(&nodes[0])), new(encodeCursor(&nodes[n-1]))
	}
	return info
}
