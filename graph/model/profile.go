package model

func (p *Profile) encodeCursor() string { return ProfileCursor.Encode(p.SortKey) }

// ProfileConnection is one page of a list of users.
type ProfileConnection struct {
	Nodes                []Profile
	TotalCount           int
	HasNext, HasPrevious bool
}

// Edges pairs each user with their cursor.
func (c *ProfileConnection) Edges() []ProfileEdge {
	edges := make([]ProfileEdge, len(c.Nodes))
	for i := range edges {
		user := &c.Nodes[i]
		edges[i] = ProfileEdge{Cursor: user.encodeCursor(), Node: user}
	}
	return edges
}

// PageInfo returns the page's pagination state.
func (c *ProfileConnection) PageInfo() *PageInfo {
	return newPageInfo(c.Nodes, (*Profile).encodeCursor, c.HasNext, c.HasPrevious)
}
