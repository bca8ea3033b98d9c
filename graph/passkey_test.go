package graph_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
)

var (
	listedAndroidOrigin   = "android:apk-key-hash:" + strings.Repeat("A", 43)
	unlistedAndroidOrigin = "android:apk-key-hash:B" + strings.Repeat("A", 42)
)

func TestPasskey_SignInCases(t *testing.T) {
	runSignInCases(t, []string{"--passkey-origins=" + listedAndroidOrigin}, signInCases{
		"lifecycle":             testPasskeyLifecycle,
		"options":               testPasskeyOptions,
		"names":                 testPasskeyNames,
		"invalid responses":     testInvalidPasskeyResponses,
		"malformed JSON":        testMalformedPasskeyJSON,
		"other credentials":     testOtherPasskeyCredentials,
		"accepted changes":      testAcceptedPasskeyChanges,
		"counter":               testPasskeyCounter,
		"replay":                testPasskeyReplay,
		"expiry":                testPasskeyCeremonyExpiry,
		"registration binding":  testPasskeyRegistrationBinding,
		"recent authentication": testPasskeyRecentAuthentication,
		"limit":                 testPasskeyLimit,
		"last way to sign in":   testLastPasskeyRemains,
		"second factor":         testPasskeyIsBothFactors,
	})
}

func testPasskeyLifecycle(t *testing.T, f signInFixture) {
	user, other := f.signUp(), f.signUp()
	authenticator := f.addPasskey(user)
	registeredAt := f.clock.Now()
	getPasskey := func() gjson.Result {
		return user.MustExecute(`{ me { passkeys { id createdAt lastUsedAt } } }`, nil).Get("me.passkeys.0")
	}
	id := getPasskey().Get("id").Str
	assert.Len(t, id, 22)
	assert.Equal(t, "null", getPasskey().Get("lastUsedAt").Raw)

	f.clock.Advance(time.Minute)
	device, response := f.loginWithPasskey(authenticator)
	requireSuccess(t, response)
	assert.Equal(t, user.ID, device.MustExecute(`{ me { id } }`, nil).Get("me.id").Str)
	assert.WithinDuration(t, registeredAt, getPasskey().Get("createdAt").Time(), 0)
	assert.WithinDuration(t, f.clock.Now(), getPasskey().Get("lastUsedAt").Time(), 0)

	assertFieldError(t, f.removePasskey(other, id), "NOT_FOUND", "id")
	requireSuccess(t, f.removePasskey(device, id))
	assert.Empty(t, f.listPasskeyIDs(device))
	_, response = f.loginWithPasskey(authenticator)
	assertFieldError(t, response, "INVALID_CREDENTIALS", "credentialJson")
}

func testPasskeyOptions(t *testing.T, f signInFixture) {
	user := f.signUp()
	encode := base64.RawURLEncoding.EncodeToString
	credentialID := f.addPasskey(user).CredentialID

	creation := f.getPasskeyOptions(user, "beginPasskeyRegistration")
	assert.JSONEq(t, `{
		"challenge": `+gjson.Get(creation, "challenge").Raw+`, "timeout": 300000, "attestation": "none",
		"rp": {"id": "localhost", "name": "localhost"},
		"user": {"id": "`+encode([]byte(user.ID))+`", "name": "`+user.Email+`", "displayName": "`+user.Username+`"},
		"pubKeyCredParams": [{"type": "public-key", "alg": -8}, {"type": "public-key", "alg": -7}, {"type": "public-key", "alg": -257}],
		"excludeCredentials": [{"type": "public-key", "id": "`+encode(credentialID)+`", "transports": ["internal"]}],
		"authenticatorSelection": {"residentKey": "required", "requireResidentKey": true, "userVerification": "required"}
	}`, creation)

	request := f.getPasskeyOptions(f.newDevice(), "beginPasskeyLogin")
	assert.JSONEq(t, `{"challenge": `+gjson.Get(request, "challenge").Raw+`, "timeout": 300000, "rpId": "localhost", "userVerification": "required"}`, request)
}

func testPasskeyNames(t *testing.T, f signInFixture) {
	user := f.signUp()
	credentialJSON := f.createPasskey(user, passkeytest.New(t))
	for _, name := range []string{strings.Repeat("é", 65), "two\nlines"} {
		assertFieldError(t, f.finishPasskeyRegistration(user, credentialJSON, name), "INVALID_INPUT", "name")
	}
	requireSuccess(t, f.finishPasskeyRegistration(user, credentialJSON, strings.Repeat("é", 64)))

	for userAgent, expectedName := range map[string]string{
		"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36": "Chrome on macOS",
		strings.Repeat("a", 100) + "/1.0": strings.Repeat("a", 64),
		"":                                "Passkey",
	} {
		response := f.finishPasskeyRegistration(user.WithHeader("User-Agent", userAgent), f.createPasskey(user, passkeytest.New(t)), " ")
		assert.Contains(t, response.Strings("result.account.passkeys.#.name"), expectedName)
	}
}

// testInvalidPasskeyResponses covers the checks that both ceremonies make.
func testInvalidPasskeyResponses(t *testing.T, f signInFixture) {
	user := f.signUp()
	registered := f.addPasskey(user)
	for name, change := range map[string]func(*passkeytest.Authenticator){
		"no user verification":    func(a *passkeytest.Authenticator) { a.Flags &^= protocol.FlagUserVerified },
		"no user presence":        func(a *passkeytest.Authenticator) { a.Flags &^= protocol.FlagUserPresent },
		"another RP ID":           func(a *passkeytest.Authenticator) { a.RPID = "example.com" },
		"another origin":          func(a *passkeytest.Authenticator) { a.Origin = "https://localhost.example.com" },
		"no origin":               func(a *passkeytest.Authenticator) { a.Origin = "" },
		"unlisted Android origin": func(a *passkeytest.Authenticator) { a.Origin = unlistedAndroidOrigin },
		"cross-origin iframe":     func(a *passkeytest.Authenticator) { a.TopOrigin = "http://localhost:3000" },
	} {
		created, clone := passkeytest.New(t), *registered
		change(created)
		change(&clone)
		assertFieldError(t, f.finishPasskeyRegistration(user, f.createPasskey(user, created), ""), "INVALID_CREDENTIALS", "credentialJson", name)
		_, response := f.loginWithPasskey(&clone)
		assertFieldError(t, response, "INVALID_CREDENTIALS", "credentialJson", name)
	}
	assertFieldError(t, f.finishPasskeyRegistration(user, f.createPasskey(user, registered), ""), "INVALID_INPUT", "credentialJson", "duplicate")
	oversized := strings.Replace(f.createPasskey(user, passkeytest.New(t)), `"internal"`, `"`+strings.Repeat("x", 4096)+`"`, 1)
	assertFieldError(t, f.finishPasskeyRegistration(user, oversized, ""), "INVALID_CREDENTIALS", "credentialJson", "oversized record")
	assert.Len(t, f.listPasskeyIDs(user), 1)
}

func testMalformedPasskeyJSON(t *testing.T, f signInFixture) {
	user := f.signUp()
	assertion, creation := f.signPasskeyAssertion(f.addPasskey(user)), f.createPasskey(user, passkeytest.New(t))
	padding := strings.Repeat(" ", 32<<10)
	for _, text := range []string{"", "null", "{}", assertion[:len(assertion)/2], creation, assertion + padding} {
		_, response := f.loginWithAssertion(text)
		assertFieldError(t, response, "INVALID_INPUT", "credentialJson", "%.50s", text)
	}
	for _, text := range []string{"", "null", "{}", assertion, creation + padding} {
		assertFieldError(t, f.finishPasskeyRegistration(user, text, ""), "INVALID_INPUT", "credentialJson", "%.50s", text)
	}
}

func testOtherPasskeyCredentials(t *testing.T, f signInFixture) {
	user, other := f.signUp(), f.signUp()
	registered := f.addPasskey(user)
	f.addPasskey(other)
	for name, change := range map[string]func(*passkeytest.Authenticator){
		"incorrect signature":   func(a *passkeytest.Authenticator) { a.Key = passkeytest.New(t).Key },
		"unknown credential":    func(a *passkeytest.Authenticator) { a.CredentialID = []byte("an unknown credential") },
		"another user's handle": func(a *passkeytest.Authenticator) { a.UserHandle = []byte(other.ID) },
		"unknown user":          func(a *passkeytest.Authenticator) { a.UserHandle = []byte("unknown") },
		"malformed handle":      func(a *passkeytest.Authenticator) { a.UserHandle = []byte("{\xff}") },
		"no handle":             func(a *passkeytest.Authenticator) { a.UserHandle = nil },
	} {
		clone := *registered
		change(&clone)
		device, response := f.loginWithPasskey(&clone)
		assertFieldError(t, response, "INVALID_CREDENTIALS", "credentialJson", name)
		assert.Equal(t, "this passkey is not accepted", response.FirstError().Get("message").Str, name)
		assert.False(t, device.IsSignedIn(), name)
	}
	assert.Regexp(t, `passkey_refused.*`+other.ID, f.Log())
}

func testAcceptedPasskeyChanges(t *testing.T, f signInFixture) {
	user, authenticator := f.signUp(), passkeytest.New(t)
	authenticator.Origin = listedAndroidOrigin
	authenticator.CredentialID = slices.Repeat([]byte{0xff}, 1023)
	withUnrequestedOutput := strings.Replace(f.createPasskey(user, authenticator), `"clientExtensionResults":{}`, `"clientExtensionResults":{"credProps":{"rk":true}}`, 1)
	requireSuccess(t, f.finishPasskeyRegistration(user, withUnrequestedOutput, ""))

	// The counter stays 0 throughout.
	for _, change := range []func(){
		func() {},
		func() { authenticator.Origin = "http://localhost:3000" },
		func() { authenticator.Flags |= protocol.FlagBackupEligible },
		func() { authenticator.Flags |= protocol.FlagBackupState },
		func() { authenticator.Flags &^= protocol.FlagBackupEligible | protocol.FlagBackupState },
	} {
		change()
		_, response := f.loginWithPasskey(authenticator)
		requireSuccess(t, response)
	}
}

func testPasskeyCounter(t *testing.T, f signInFixture) {
	authenticator := f.addPasskey(f.signUp())
	for _, step := range []struct {
		counter      uint32
		expectedCode string
	}{{5, ""}, {5, "INVALID_CREDENTIALS"}, {4, "INVALID_CREDENTIALS"}, {0, "INVALID_CREDENTIALS"}, {6, ""}} {
		authenticator.Counter = step.counter
		_, response := f.loginWithPasskey(authenticator)
		assert.Equal(t, step.expectedCode, response.ErrorCode(), "counter %d", step.counter)
	}

	// Clones sign different challenges with the same counter.
	authenticator.Counter++
	responses := sendConcurrently(8, func(int) foyertest.Response {
		_, response := f.loginWithPasskey(authenticator)
		return response
	})
	assert.Equal(t, map[string]int{"": 1, "INVALID_CREDENTIALS": 7}, countCodes(responses))
}

func testPasskeyReplay(t *testing.T, f signInFixture) {
	assertion := f.signPasskeyAssertion(f.addPasskey(f.signUp()))
	login := func(int) foyertest.Response {
		_, response := f.loginWithAssertion(assertion)
		return response
	}
	assert.Equal(t, map[string]int{"": 1, "INVALID_TOKEN": 19}, countCodes(sendConcurrently(20, login)))
	f.clock.Advance(time.Minute)
	assertFieldError(t, login(0), "INVALID_TOKEN", "credentialJson")
}

func testPasskeyCeremonyExpiry(t *testing.T, f signInFixture) {
	authenticator := f.addPasskey(f.signUp())
	first, second := f.signPasskeyAssertion(authenticator), f.signPasskeyAssertion(authenticator)
	f.clock.Advance(10*time.Minute - time.Second)
	_, response := f.loginWithAssertion(first)
	requireSuccess(t, response)
	f.clock.Advance(2 * time.Second)
	_, response = f.loginWithAssertion(second)
	assertFieldError(t, response, "INVALID_TOKEN", "credentialJson")
}

func testPasskeyRegistrationBinding(t *testing.T, f signInFixture) {
	user, authenticator := f.signUp(), passkeytest.New(t)
	otherSession, _ := f.loginWithPassword(user.Username, foyertest.Password)
	credentialJSON := f.createPasskey(user, authenticator)
	for _, client := range []foyertest.Client{otherSession, f.signUp()} {
		assertFieldError(t, f.finishPasskeyRegistration(client, credentialJSON, ""), "INVALID_TOKEN", "credentialJson")
	}
	requireSuccess(t, f.finishPasskeyRegistration(user, credentialJSON, ""))
	assertFieldError(t, f.finishPasskeyRegistration(user, credentialJSON, ""), "INVALID_TOKEN", "credentialJson")

	authenticator.RPID = "localhost"
	_, response := f.loginWithAssertion(authenticator.Get(t, f.getPasskeyOptions(user, "beginPasskeyRegistration")))
	assertFieldError(t, response, "INVALID_TOKEN", "credentialJson", "a login with the challenge of a registration")
}

func testPasskeyRecentAuthentication(t *testing.T, f signInFixture) {
	assert.Equal(t, "EMAIL_NOT_VERIFIED", beginPasskeyCeremony(f.signUpUnverified(), "beginPasskeyRegistration").ErrorCode())

	user := f.signUp()
	own, others := f.addPasskey(user), f.addPasskey(f.signUp())
	f.clock.Advance(pastAuthenticationAge - time.Minute)
	credentialJSON := f.createPasskey(user, passkeytest.New(t))
	f.clock.Advance(time.Minute)
	for _, response := range []foyertest.Response{
		beginPasskeyCeremony(user, "beginPasskeyRegistration"),
		f.finishPasskeyRegistration(user, credentialJSON, ""),
		f.removePasskey(user, f.listPasskeyIDs(user)[0]),
	} {
		assert.Equal(t, "REAUTHENTICATION_REQUIRED", response.ErrorCode())
	}

	present := func(assertion string) foyertest.Response {
		return reauthenticate(user, foyertest.Vars{"passkeyCredentialJson": assertion})
	}
	assertFieldError(t, present(f.signPasskeyAssertion(others)), "INVALID_CREDENTIALS", "passkeyCredentialJson")
	assertion := f.signPasskeyAssertion(own)
	requireSuccess(t, present(assertion))
	assertFieldError(t, present(assertion), "INVALID_TOKEN", "passkeyCredentialJson")
	requireSuccess(t, f.finishPasskeyRegistration(user, credentialJSON, ""))
}

func testPasskeyLimit(t *testing.T, f signInFixture) {
	user := f.signUp()
	credentials := make([]string, 12)
	for i := range credentials {
		credentials[i] = f.createPasskey(user, passkeytest.New(t))
	}
	responses := sendConcurrently(len(credentials), func(i int) foyertest.Response { return f.finishPasskeyRegistration(user, credentials[i], "") })
	assert.Equal(t, map[string]int{"": 10, "LIMIT_REACHED": 2}, countCodes(responses))
	assert.Len(t, f.listPasskeyIDs(user), 10)
	assert.Equal(t, "LIMIT_REACHED", beginPasskeyCeremony(user, "beginPasskeyRegistration").ErrorCode())
}

func testLastPasskeyRemains(t *testing.T, f signInFixture) {
	user := f.signUp()
	f.addPasskey(user)
	authenticator := f.addPasskey(user)
	f.removePassword(user)
	user, _ = f.loginWithPasskey(authenticator)
	ids := f.listPasskeyIDs(user)
	responses := sendConcurrently(len(ids), func(i int) foyertest.Response { return f.removePasskey(user, ids[i]) })
	assert.Equal(t, map[string]int{"": 1, "INVALID_INPUT": 1}, countCodes(responses))
	assert.Len(t, f.listPasskeyIDs(user), 1)
}

func testPasskeyIsBothFactors(t *testing.T, f signInFixture) {
	user := f.signUp()
	authenticator := f.addPasskey(user)
	f.enrollTOTP(user)
	device, response := f.loginWithPasskey(authenticator)
	requireSuccess(t, response)
	f.addPasskey(device) // The login is also a recent authentication with both factors.
}

// TestPasskey_FollowsPublicURL starts servers with different flags on one Redis.
func TestPasskey_FollowsPublicURL(t *testing.T) {
	t.Parallel()
	redis := foyertest.NewRedis(t)
	start := func(flags ...string) signInFixture {
		server := foyertest.StartOn(t, redis.URL, withFastHashFlags(append(flags, "--trusted-proxies=none", "--smtp-url=none")...)...)
		return signInFixture{mailFixture: mailFixture{server, nil, t}}
	}
	isAvailable := func(f signInFixture) bool {
		return f.Anonymous().MustExecute(`{ signInMethods { passkey } }`, nil).Get("signInMethods.passkey").Bool()
	}

	f := start("--public-url=https://auth.example.com", "--allowed-origins=https://app.example.com")
	assert.True(t, isAvailable(f))
	assert.Contains(t, f.Log(), "for example.com, from https://app.example.com, https://auth.example.com")
	user, authenticator := f.signUpUnverified(), passkeytest.New(t)
	authenticator.Origin = "https://app.example.com"
	requireSuccess(t, f.finishPasskeyRegistration(user, f.createPasskey(user, authenticator), ""))
	assertion := f.signPasskeyAssertion(authenticator)

	f = start("--public-url=https://auth.example.com", "--allowed-origins=https://example.org,https://app.example.com")
	_, response := f.loginWithAssertion(assertion)
	requireSuccess(t, response)

	f = start("--public-url=https://192.0.2.1")
	user = user.WithServer(f.Server)
	assert.False(t, isAvailable(f))
	_, response = f.loginWithAssertion(assertion)
	for _, response := range []foyertest.Response{
		response, beginPasskeyCeremony(user, "beginPasskeyLogin"), beginPasskeyCeremony(user, "beginPasskeyRegistration"), f.finishPasskeyRegistration(user, "{}", ""),
	} {
		assert.Equal(t, "UNAVAILABLE", response.ErrorCode())
		assert.Contains(t, response.Body, "--passkey-rp-id")
	}
	requireSuccess(t, f.removePasskey(user, f.listPasskeyIDs(user)[0]))
}

func TestPasskey_IsRateLimited(t *testing.T) {
	t.Parallel()
	server := foyertest.StartWithClock(t, foyertest.NewClock(), withFastHashFlags("--rate-limit=sign-in=2/1h")...)
	f := signInFixture{mailFixture: mailFixture{server, nil, t}}
	_, response := f.loginWithPasskey(passkeytest.New(t))
	assert.Equal(t, "INVALID_CREDENTIALS", response.ErrorCode())
	_, response = f.loginWithAssertion("{}")
	assert.Equal(t, "RATE_LIMITED", response.ErrorCode())
	assert.Equal(t, "RATE_LIMITED", beginPasskeyCeremony(f.Anonymous(), "beginPasskeyLogin").ErrorCode())
}
