package foyertest

import (
	"github.com/stretchr/testify/require"
)

// MutateRelationship executes mutation, such as "requestFriend", with the id of peer, under the alias "result".
func (c Client) MutateRelationship(mutation string, peer Client) Response {
	c.t.Helper()
	return c.Execute(`mutation ($id: ID!) { result: `+mutation+`(id: $id) { profile { id relationship online lastSeenAt } `+ErrorFields+` } }`, Vars{"id": peer.ID})
}

// MustMutateRelationship is like MutateRelationship, but fails the test if the response contains an error.
func (c Client) MustMutateRelationship(mutation string, peer Client) {
	c.t.Helper()
	response := c.MutateRelationship(mutation, peer)
	require.Empty(c.t, response.ErrorCode(), response.Body)
}

// AddFriend makes each of peers a friend of the client: the peer requests, and the client accepts.
func (c Client) AddFriend(peers ...Client) {
	c.t.Helper()
	for _, peer := range peers {
		peer.MustExecute(`mutation ($id: ID!) { requestFriend(id: $id) { `+ErrorFields+` } }`, Vars{"id": c.ID})
		c.MustExecute(`mutation ($id: ID!) { acceptFriend(id: $id) { `+ErrorFields+` } }`, Vars{"id": peer.ID})
	}
}
