package console

import (
	"maps"
	"strconv"
)

// pageSize is the number of rows in a page of a list.
const pageSize = 25

// connection is one page of a list.
type connection[T any] struct {
	Nodes    []T
	PageInfo pageInfo
}

type pageInfo struct {
	HasNextPage bool
	EndCursor   string
}

// getCursor returns the variable for an "after" argument, from the query parameter with name.
func (r *request) getCursor(name string) any { return nullIfEmpty(r.getParam(name)) }

// paginate returns a page of a list that the API returns whole. Its cursors are offsets.
// If the list has shrunk to less than the cursor, it returns the last page.
func paginate[T any](items []T, cursor string, size int) connection[T] {
	start, _ := strconv.Atoi(cursor)
	start = max(0, min(start, (len(items)-1)/size*size))
	end := min(start+size, len(items))
	return connection[T]{items[start:end], pageInfo{HasNextPage: end < len(items), EndCursor: strconv.Itoa(end)}}
}

// pageLinks is the data of the "paging" component. A URL is "" if there is no such page.
type pageLinks struct{ FirstURL, NextURL string }

// buildPageLinks returns the links of a list whose cursor is in the query parameter with name.
// They scroll to the element whose id is name, if there is one.
func (r *request) buildPageLinks(name string, info pageInfo) (links pageLinks) {
	params := maps.Clone(r.params)
	buildURL := func() string { return r.basePath + joinLocation(r.path, params) + "#" + name }
	if params.Has(name) {
		params.Del(name)
		links.FirstURL = buildURL()
	}
	if info.HasNextPage {
		params.Set(name, info.EndCursor)
		links.NextURL = buildURL()
	}
	return links
}
