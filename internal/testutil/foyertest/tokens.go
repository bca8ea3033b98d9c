package foyertest

import (
	"encoding/json"
	"net/http"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/require"
)

// JWKSPath is the path of the public signing keys.
const JWKSPath = "/.well-known/jwks.json"

// SetRoles replaces the roles of an account. The client must be the admin.
func (c Client) SetRoles(accountID string, roles ...string) {
	c.t.Helper()
	c.MustMutate(`$id: ID!, $roles: [String!]`, `updateAccount(id: $id, input: {roles: $roles})`, Vars{"id": accountID, "roles": roles})
}

// CreateAccessToken executes the createAccessToken mutation under the alias "jwt". arguments may be nil.
func (c Client) CreateAccessToken(arguments Vars) Response {
	c.t.Helper()
	return c.Execute(`mutation ($audience: String, $teamId: ID) {
		jwt: createAccessToken(audience: $audience, teamId: $teamId) { accessToken expiresAt `+ErrorFields+` } }`, arguments)
}

// MustCreateAccessToken is like CreateAccessToken, but requires success and returns the JWT.
func (c Client) MustCreateAccessToken(arguments Vars) string {
	c.t.Helper()
	response := c.CreateAccessToken(arguments)
	require.Empty(c.t, response.ErrorCode(), response.Body)
	return response.Get("jwt.accessToken").Str
}

// FetchJWKS returns the server's public signing keys.
func (c Client) FetchJWKS() (jwks jose.JSONWebKeySet) {
	c.t.Helper()
	response := c.Send(http.MethodGet, JWKSPath, "")
	require.Equal(c.t, http.StatusOK, response.Status, response.Body)
	require.NoError(c.t, json.Unmarshal([]byte(response.Body), &jwks))
	return jwks
}

// VerifyJWT returns the ID of the key in jwks that signed token, and the token's claims as JSON.
func VerifyJWT(jwks jose.JSONWebKeySet, token string) (keyID, claims string, err error) {
	signature, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		return "", "", err
	}
	payload, err := signature.Verify(jwks)
	return signature.Signatures[0].Header.KeyID, string(payload), err
}
