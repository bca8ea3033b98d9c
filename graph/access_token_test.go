package graph_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/httpapi/operation"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const tokenIssuer = "http://localhost:8080"

func mustVerifyJWT(t *testing.T, jwks jose.JSONWebKeySet, token string) (keyID, claims string) {
	t.Helper()
	keyID, claims, err := foyertest.VerifyJWT(jwks, token)
	require.NoError(t, err)
	return keyID, claims
}

func TestAccessToken_ReflectsSessionRolesAndMembership(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		clock := foyertest.NewClock()
		server := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags("--public-url="+tokenIssuer+"/", "--access-token-audiences=billing,search")...)
		ann, bob, admin := server.SignUp("ann"), server.SignUp("bob"), server.Admin()
		jwks := server.Anonymous().FetchJWKS() // before the first token
		getClaims := func(arguments foyertest.Vars) string {
			_, claims := mustVerifyJWT(t, jwks, ann.MustCreateAccessToken(arguments))
			return claims
		}

		sessionID, issuedAt := ann.MustExecute(`{ me { sessions { id } } }`, nil).Get("me.sessions.0.id").Str, clock.Now().Unix()
		assert.JSONEq(t, fmt.Sprintf(`{"iss": %q, "aud": %[1]q, "sub": %q, "sid": %q, "iat": %d, "exp": %d, "roles": [], "amr": ["pwd"]}`,
			tokenIssuer, ann.ID, sessionID, issuedAt, issuedAt+300), getClaims(nil))
		assert.Equal(t, issuedAt+300, ann.CreateAccessToken(nil).Get("jwt.expiresAt").Time().Unix())

		for _, audience := range []string{tokenIssuer, "search"} {
			assert.Equal(t, audience, gjson.Get(getClaims(foyertest.Vars{"audience": audience}), "aud").Str)
		}
		for _, audience := range []string{"", "other", "billing,search"} {
			assertFieldError(t, ann.CreateAccessToken(foyertest.Vars{"audience": audience}), "INVALID_INPUT", "audience")
		}

		acme := foyertest.Vars{"teamId": "acme"}
		responseWithoutTeam := bob.CreateAccessToken(acme)
		assertFieldError(t, responseWithoutTeam, "NOT_FOUND", "teamId")
		assertFieldError(t, bob.CreateAccessToken(foyertest.Vars{"teamId": ""}), "NOT_FOUND", "teamId")
		admin.SetRoles(ann.ID, "editor", "billing")
		admin.AddTeamMembers("acme", ann.ID)
		assert.Equal(t, responseWithoutTeam.Body, bob.CreateAccessToken(acme).Body)
		assert.JSONEq(t, `{"roles": ["editor", "billing"], "team_id": "acme"}`, gjson.Get(getClaims(acme), "{roles,team_id,team_role}").Raw)
		admin.MustMutate(`$id: ID!`, `putTeamMembers(teamId: "acme", members: [{accountId: $id, role: "owner"}])`, foyertest.Vars{"id": ann.ID})
		assert.Equal(t, "owner", gjson.Get(getClaims(acme), "team_role").Str)
		admin.RemoveTeamMembers("acme", ann.ID)
		assert.Equal(t, responseWithoutTeam.Body, ann.CreateAccessToken(acme).Body)

		withJWT := ann.WithToken(ann.MustCreateAccessToken(nil))
		assert.False(t, withJWT.IsSignedIn())
		assert.Equal(t, "UNAUTHENTICATED", withJWT.CreateAccessToken(nil).ErrorCode())
		ann.MustExecute(logoutMutation, nil)
		assert.Equal(t, "UNAUTHENTICATED", ann.CreateAccessToken(nil).ErrorCode())
		assert.Equal(t, "UNAUTHENTICATED", ann.CreateAccessToken(acme).ErrorCode())
	})
}

func TestSigningKeys_ServersAgreeAndRotateWithoutFailingTokens(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		clock := foyertest.NewClock()
		servers := []*foyertest.Server{
			foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags()...),
			foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags("--access-token-lifetime=10m")...),
		}
		ann := servers[0].SignUp("ann")
		clients := []foyertest.Client{ann, ann.WithServer(servers[1])}
		rotate := func(flags ...string) (keyID string) {
			status, stdout, stderr := foyertest.RunCommandWithClock(t, clock, "", append([]string{"keys", "rotate", "--redis-url=" + redis.URL, "--secret-key=" + foyertest.SecretKey}, flags...)...)
			require.Zero(t, status, stderr)
			return strings.Fields(stdout)[1]
		}

		firstResponses := sendConcurrently(16, func(i int) foyertest.Response { return clients[i%2].CreateAccessToken(nil) })
		jwks := clients[0].FetchJWKS()
		require.Len(t, jwks.Keys, 1)
		assert.Equal(t, jwks, clients[1].FetchJWKS())
		for _, response := range firstResponses {
			mustVerifyJWT(t, jwks, response.Get("jwt.accessToken").Str)
		}

		// Verifier i refetches at the steps that equal i modulo maxAgeSteps. The last one fetched just before the rotation.
		const step, maxAgeSteps = 30 * time.Second, 10
		require.Equal(t, "public, max-age=300", ann.Send(http.MethodGet, foyertest.JWKSPath, "").Header.Get("Cache-Control"))
		verifiers := slices.Repeat([]jose.JSONWebKeySet{jwks}, maxAgeSteps)
		oldKeyID, newKeyID, expiryByToken := jwks.Keys[0].KeyID, rotate(), map[string]time.Time{}
		for stepIndex := range 35 {
			clock.Advance(step)
			verifiers[stepIndex%maxAgeSteps] = clients[stepIndex%2].FetchJWKS()
			maps.DeleteFunc(expiryByToken, func(_ string, expiresAt time.Time) bool { return expiresAt.Before(clock.Now()) })
			for _, client := range clients {
				response := client.CreateAccessToken(nil)
				token := response.Get("jwt.accessToken").Str
				expiryByToken[token] = response.Get("jwt.expiresAt").Time()
				keyID, _ := mustVerifyJWT(t, verifiers[(stepIndex+1)%maxAgeSteps], token) // the oldest cache
				assert.Equal(t, map[bool]string{true: oldKeyID, false: newKeyID}[stepIndex < 11], keyID, "step %d", stepIndex)
			}
			for token := range expiryByToken {
				mustVerifyJWT(t, verifiers[stepIndex%maxAgeSteps], token)
			}
			if stepIndex == 28 { // The old key's last 10-minute token is about to expire, and only the servers' refresh deletes keys.
				time.Sleep(1100 * time.Millisecond)
			}
		}

		waitForOnlyKey := func(keyID string) {
			for _, client := range clients {
				foyertest.WaitUntil(t, "the old key is deleted", func() bool {
					jwks := client.FetchJWKS()
					return len(jwks.Keys) == 1 && jwks.Keys[0].KeyID == keyID
				})
				mustVerifyJWT(t, client.FetchJWKS(), client.MustCreateAccessToken(nil))
			}
			assert.Equal(t, []string{"signing-key:" + keyID}, slices.Collect(maps.Keys(redis.ReadHash(foyertest.SecretsKey))))
		}
		waitForOnlyKey(newKeyID)
		events := servers[0].Admin().ListEvents()
		require.Len(t, events, 2) // with the registration
		assert.JSONEq(t, fmt.Sprintf(`["signing_key.rotated", %q, "cli"]`, newKeyID), events[1].Get("[type,resourceId,actor]").Raw)
		waitForOnlyKey(rotate("--revoke"))
	})
}

func TestJWKS_IsPublicAndOutlastsRedis(t *testing.T) {
	t.Parallel()
	clock, node := foyertest.NewClock(), redistest.StartNode(t)
	server := foyertest.StartOnWithClock(t, clock, node.URL(), "--public-url="+tokenIssuer, "--redis-timeout=300ms")
	verifier := server.Anonymous().WithHeader("Origin", "https://other.example").WithHeader("Host", "foyer:8080")

	discovery := verifier.Send(http.MethodGet, "/.well-known/openid-configuration", "")
	assert.JSONEq(t, fmt.Sprintf(`[%q, %q]`, tokenIssuer, tokenIssuer+foyertest.JWKSPath), gjson.Get(discovery.Body, "[issuer,jwks_uri]").Raw)
	var response foyertest.Response
	foyertest.WaitUntil(t, "the JWKS is served", func() bool {
		response = verifier.Send(http.MethodGet, foyertest.JWKSPath, "")
		return response.Status == http.StatusOK
	})
	assert.Equal(t, "*", response.Header.Get("Access-Control-Allow-Origin"))
	assert.ElementsMatch(t, []any{"kty", "crv", "x", "y", "kid", "alg", "use"}, gjson.Get(response.Body, "keys.0.@keys").Value())

	node.Stop()
	clock.Advance(time.Hour)
	stale := verifier.Send(http.MethodGet, foyertest.JWKSPath, "")
	assert.Equal(t, response.Body, stale.Body)
	assert.Equal(t, "public, max-age=5", stale.Header.Get("Cache-Control"))
}

func TestAccessToken_IsUnavailableWithoutSecretKey(t *testing.T) {
	t.Parallel()
	ann := startServer(t, "--secret-key=").SignUp("ann")
	response := ann.CreateAccessToken(nil)
	assert.Equal(t, "UNAVAILABLE", response.ErrorCode())
	assert.Contains(t, response.Body, "--secret-key")

	response = ann.Send(http.MethodGet, foyertest.JWKSPath, "")
	assert.Equal(t, http.StatusServiceUnavailable, response.Status)
	assert.Equal(t, "no-store", response.Header.Get("Cache-Control"))
	assert.Contains(t, response.Body, "--secret-key")
}

func TestAccessToken_CostBoundsAliasesOfLargestToken(t *testing.T) {
	t.Parallel()
	audience, teamID := strings.Repeat(`"`, 256), strings.Repeat(`"`, 128)
	server := startServer(t, "--access-token-audiences="+audience)
	ann := server.SignUp("ann")
	server.Admin().SetRoles(ann.ID, strings.Fields(foyertest.RepeatTemplate(32, strings.Repeat(`\`, 62)+"# "))...)
	server.Admin().MustMutate(`$team: ID!, $id: ID!, $role: String`, `putTeamMembers(teamId: $team, members: [{accountId: $id, role: $role}])`,
		foyertest.Vars{"team": teamID, "id": ann.ID, "role": strings.Repeat("𠀀", 64)})
	newMutation := func(aliasCount int) string {
		return `mutation ($audience: String, $teamId: ID) { ` + foyertest.RepeatTemplate(aliasCount, `t#: createAccessToken(audience: $audience, teamId: $teamId) { accessToken } `) + `}`
	}

	response := ann.MustExecute(newMutation(100), foyertest.Vars{"audience": audience, "teamId": teamID})
	require.NotEmpty(t, response.Get("t99.accessToken").Str)
	assert.GreaterOrEqual(t, prepareQuery(t, &operation.Request{Query: newMutation(100)}).Cost.ResponseBytes, int64(len(response.Body)))
	assert.Equal(t, "QUERY_TOO_COMPLEX", ann.Execute(newMutation(101), nil).ErrorCode())
}
