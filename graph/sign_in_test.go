package graph_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
	"github.com/foyer/foyer/internal/testutil/passkeytest"
)

// allMethodsFixture is a signInFixture whose server offers every sign-in method.
type allMethodsFixture struct {
	signInFixture
	provider *oidctest.Provider
}

func TestSignIn_RulesHoldAcrossMethods(t *testing.T) {
	provider, cases := oidctest.Start(t, "alpha"), signInCases{}
	for name, test := range map[string]func(*testing.T, allMethodsFixture){
		"every mutation":               testEverySignInMutation,
		"session methods":              testSessionsShowMethods,
		"second factor after reset":    testPasswordResetKeepsSecondFactor,
		"preregistered email":          testPreregisteredEmailGetsNoFactor,
		"factors of unverified email":  testFirstProofRemovesFirstFactors,
		"reset without a password":     testPasswordlessUserGetsResetLink,
		"factor notifications":         testFactorChangesNotifyOwner,
		"factor reset":                 testResetSecondFactors,
		"factor visibility":            testFactorsAreVisibleToOwnerAndReaders,
		"projection of me":             testMeProjectsEachField,
		"last sign-in method":          testLastSignInMethodRemains,
		"changes without a password":   testAccountChangesWithoutPassword,
		"changes with a password":      testAccountChangesWithPassword,
		"challenge of removed factors": testUnlinkInvalidatesChallenge,
	} {
		cases[name] = func(t *testing.T, f signInFixture) { test(t, allMethodsFixture{f, provider}) }
	}
	runSignInCases(t, []string{"--email-login", oidctest.WriteConfig(t, provider)}, cases)
}

// enrolledUser has every first factor, and may have TOTP.
type enrolledUser struct {
	foyertest.Client
	passkey  *passkeytest.Authenticator
	identity oidctest.Claims
	totp     totpFactor
}

func (f allMethodsFixture) signUpWithFirstFactors() enrolledUser {
	f.t.Helper()
	user := enrolledUser{Client: f.signUp(), identity: newProviderUser()}
	user.passkey = f.addPasskey(user.Client)
	requireSuccess(f.t, f.linkProvider(user.Client, f.provider, user.identity))
	return user
}

func (f allMethodsFixture) signUpWithAllFactors() enrolledUser {
	f.t.Helper()
	user := f.signUpWithFirstFactors()
	user.totp = f.enrollTOTP(user.Client)
	return user
}

func (f signInFixture) countSessions(userID string) int {
	f.t.Helper()
	return len(f.Admin().MustExecute(`query($id: ID) { admin { account(id: $id) { sessions { id } } } }`, foyertest.Vars{"id": userID}).Strings("admin.account.sessions.#.id"))
}

// signInAttempt executes a sign-in mutation on a new device.
type signInAttempt func() (foyertest.Client, foyertest.Response)

// signInMutation describes a mutation that can create a session.
type signInMutation struct {
	// prepare obtains a valid input for a user who has TOTP. It has a second factor if the mutation can take one, and withSecondFactor is set.
	prepare func(f allMethodsFixture, user enrolledUser, withSecondFactor bool) signInAttempt
	// The expected error codes.
	withoutSecondFactor, whenDisabled string
}

var signInMutations = map[string]signInMutation{
	"register": {func(f allMethodsFixture, user enrolledUser, _ bool) signInAttempt {
		return func() (foyertest.Client, foyertest.Response) { return f.register(user.Username) }
	}, "EMAIL_TAKEN", "EMAIL_TAKEN"},

	"login": {func(f allMethodsFixture, user enrolledUser, _ bool) signInAttempt {
		return func() (foyertest.Client, foyertest.Response) {
			return f.loginWithPassword(user.Username, foyertest.Password)
		}
	}, "SECOND_FACTOR_REQUIRED", "ACCOUNT_DISABLED"},

	"loginWithCode": {func(f allMethodsFixture, user enrolledUser, _ bool) signInAttempt {
		code := f.receiveLoginCode(user.Email)
		return func() (foyertest.Client, foyertest.Response) { return f.submitLoginCode(f.newDevice(), code) }
	}, "SECOND_FACTOR_REQUIRED", "ACCOUNT_DISABLED"},

	"loginWithProvider": {func(f allMethodsFixture, user enrolledUser, _ bool) signInAttempt {
		return func() (foyertest.Client, foyertest.Response) { return f.loginWithProvider(f.provider, user.identity) }
	}, "SECOND_FACTOR_REQUIRED", "ACCOUNT_DISABLED"},

	"loginWithPasskey": {func(f allMethodsFixture, user enrolledUser, withSecondFactor bool) signInAttempt {
		authenticator := *user.passkey
		if !withSecondFactor {
			authenticator.Flags &^= protocol.FlagUserVerified
		}
		return func() (foyertest.Client, foyertest.Response) { return f.loginWithPasskey(&authenticator) }
	}, "INVALID_CREDENTIALS", "ACCOUNT_DISABLED"},

	"completeLogin": {func(f allMethodsFixture, user enrolledUser, withSecondFactor bool) signInAttempt {
		challenge, code := f.requestChallenge(user.Client), user.totp.recoveryCodes[0]
		if !withSecondFactor {
			code = f.generateIncorrectCode(user.totp.secret)
		}
		return func() (foyertest.Client, foyertest.Response) { return f.completeLogin(challenge, code) }
	}, "INVALID_CODE", "ACCOUNT_DISABLED"},
}

// listSignInMutations returns the mutations that return an AuthPayload, or that have an input to set the session cookie.
func listSignInMutations(t *testing.T) (names []string) {
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(t)})
	for _, field := range schema.Mutation.Fields {
		setsCookie := slices.ContainsFunc(field.Arguments, func(argument *ast.ArgumentDefinition) bool {
			return argument.Name == "useCookie" || schema.Types[argument.Type.Name()].Fields.ForName("useCookie") != nil
		})
		if setsCookie || schema.Types[field.Type.Name()].Fields.ForName("token") != nil {
			names = append(names, field.Name)
		}
	}
	return names
}

func testEverySignInMutation(t *testing.T, f allMethodsFixture) {
	require.ElementsMatch(t, listSignInMutations(t), slices.Collect(maps.Keys(signInMutations)), "each sign-in mutation needs a row")
	user := f.signUpWithAllFactors()
	assertNoSession := func(name string, attempt signInAttempt, expectedCode string) {
		t.Helper()
		expectedCount := f.countSessions(user.ID)
		device, response := attempt()
		assert.Equal(t, expectedCode, response.ErrorCode(), name)
		assert.JSONEq(t, `[null,null]`, response.Get("auth.[token,account]").Raw, name)
		assert.False(t, device.IsSignedIn(), name)
		assert.Equal(t, expectedCount, f.countSessions(user.ID), name)
	}
	attempts := map[string]signInAttempt{}
	for name, mutation := range signInMutations {
		assertNoSession(name, mutation.prepare(f, user, false), mutation.withoutSecondFactor)
		attempts[name] = mutation.prepare(f, user, true)
	}

	f.Admin().MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: true)`, foyertest.Vars{"id": user.ID})
	for name, mutation := range signInMutations {
		assertNoSession(name, attempts[name], mutation.whenDisabled)
	}
}

func testSessionsShowMethods(t *testing.T, f allMethodsFixture) {
	assertMethods := func(device foyertest.Client, response foyertest.Response, expectedMethods, expectedAMR string) {
		t.Helper()
		requireSuccess(t, response)
		assert.JSONEq(t, expectedMethods, device.MustExecute(`{ me { sessions { current methods } } }`, nil).Get("me.sessions.#(current==true).methods").Raw)
		token := device.MustCreateAccessToken(nil)
		_, claims, err := foyertest.VerifyJWT(device.FetchJWKS(), token)
		require.NoError(t, err)
		assert.JSONEq(t, expectedAMR, gjson.Get(claims, "amr").Raw)
	}
	user := f.signUpWithFirstFactors()
	device, response := f.loginWithPassword(user.Username, foyertest.Password)
	assertMethods(device, response, `["PASSWORD"]`, `["pwd"]`)
	response = reauthenticate(device, foyertest.Vars{"passkeyCredentialJson": f.signPasskeyAssertion(user.passkey)})
	assertMethods(device, response, `["PASSWORD"]`, `["pwd"]`)
	device, response = f.loginWithCode(user.Email)
	assertMethods(device, response, `["EMAIL_CODE"]`, `["email"]`)
	device, response = f.loginWithProvider(f.provider, user.identity)
	assertMethods(device, response, `["PROVIDER"]`, `["fed"]`)

	user.totp = f.enrollTOTP(user.Client)
	device, response = f.loginWithPasskey(user.passkey)
	assertMethods(device, response, `["PASSKEY"]`, `["pop", "mfa"]`)
	device, response = f.completeLogin(f.requestChallenge(user.Client), f.generateNextTOTPCode(user.totp))
	assertMethods(device, response, `["PASSWORD", "TOTP"]`, `["pwd", "otp", "mfa"]`)
	_, response = f.loginWithProvider(f.provider, user.identity)
	device, response = f.completeLogin(f.requireChallenge(response), user.totp.recoveryCodes[0])
	assertMethods(device, response, `["PROVIDER", "RECOVERY_CODE"]`, `["fed", "otp", "mfa"]`)
}

func testPasswordResetKeepsSecondFactor(t *testing.T, f allMethodsFixture) {
	user := f.signUpWithAllFactors()
	requireSuccess(t, resetPassword(f.newDevice(), f.requestResetMail(user.Email).Token, newPassword))
	assert.Zero(t, f.countSessions(user.ID))
	_, response := f.loginWithPassword(user.Username, newPassword)
	f.requireChallenge(response)
}

// listEmailProofs returns the ways in which the owner of a user's email can sign in, on a new device.
func (f allMethodsFixture) listEmailProofs() map[string]func(user foyertest.Client) (foyertest.Client, foyertest.Response) {
	return map[string]func(foyertest.Client) (foyertest.Client, foyertest.Response){
		"login code": func(user foyertest.Client) (foyertest.Client, foyertest.Response) {
			return f.loginWithCode(user.Email)
		},
		"reset": func(user foyertest.Client) (foyertest.Client, foyertest.Response) {
			requireSuccess(f.t, resetPassword(f.newDevice(), f.requestResetMail(user.Email).Token, newPassword))
			return f.loginWithPassword(user.Username, newPassword)
		},
	}
}

func testFirstProofRemovesFirstFactors(t *testing.T, f allMethodsFixture) {
	for name, proveEmail := range f.listEmailProofs() {
		user := f.signUpWithAllFactors()
		_, response := proveEmail(user.Client)
		f.requireChallenge(response)
		_, response = f.loginWithPasskey(user.passkey)
		require.Empty(t, response.ErrorCode(), "%s: a verified email keeps its factors", name)

		user.Email = "other." + user.Email
		f.Admin().MustMutate(`$id: ID!, $email: String`, `updateAccount(id: $id, input: {email: $email})`, foyertest.Vars{"id": user.ID, "email": user.Email})
		identityCount := len(f.redis.ListKeys("foyer:identity:*"))
		_, response = proveEmail(user.Client)
		f.requireChallenge(response)
		assert.JSONEq(t, `{"totpEnabled": true, "recoveryCodeCount": 10, "passkeys": [], "identities": []}`, f.readFactors(user.ID), name)
		assert.Len(t, f.redis.ListKeys("foyer:identity:*"), identityCount-1, name)
		f.receiveMail(user.Email, "were removed")
	}
}

func testPasswordlessUserGetsResetLink(t *testing.T, f allMethodsFixture) {
	user := f.signUpWithProvider(f.provider, newProviderUser())
	f.Admin().MustMutate(`$id: ID!`, `sendPasswordReset(id: $id)`, foyertest.Vars{"id": user.ID})
	assert.Contains(t, f.receiveMail(user.Email, "").Subject, "Reset your password")
}

func testPreregisteredEmailGetsNoFactor(t *testing.T, f allMethodsFixture) {
	for name, proveEmail := range f.listEmailProofs() {
		attacker := f.signUpUnverified()
		assert.Equal(t, "EMAIL_NOT_VERIFIED", beginTOTPEnrollment(attacker).ErrorCode())
		assert.Equal(t, "EMAIL_NOT_VERIFIED", beginPasskeyCeremony(attacker, "beginPasskeyRegistration").ErrorCode())
		assert.Equal(t, "EMAIL_NOT_VERIFIED", f.linkProvider(attacker, f.provider, newProviderUser()).ErrorCode())

		owner, response := proveEmail(attacker)
		requireSuccess(t, response)
		assert.True(t, isEmailVerified(owner), name)
		assert.False(t, attacker.IsSignedIn(), name)
		_, response = f.loginWithPassword(attacker.Username, foyertest.Password)
		assert.Equal(t, "INVALID_CREDENTIALS", response.ErrorCode(), name)
	}
}

func testUnlinkInvalidatesChallenge(t *testing.T, f allMethodsFixture) {
	user := f.signUpWithAllFactors()
	_, response := f.loginWithProvider(f.provider, user.identity)
	challenge := f.requireChallenge(response)
	requireSuccess(t, unlinkProvider(user.Client, f.provider.Name))
	_, response = f.completeLogin(challenge, user.totp.recoveryCodes[0])
	assertFieldError(t, response, "INVALID_TOKEN", "challenge")
}

func TestSignIn_ContinuesOnAnotherServer(t *testing.T) {
	t.Parallel()
	redis, clock, smtpServer, provider := foyertest.NewRedis(t), foyertest.NewClock(), mailtest.Start(t, mailtest.Plain), oidctest.Start(t, "alpha")
	start := func(flags ...string) allMethodsFixture {
		flags = append(flags, "--smtp-url="+smtpServer.URL, "--email-login", "--redirect-urls="+appRedirectURL, oidctest.WriteConfig(t, provider))
		server := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags(flags...)...)
		return allMethodsFixture{signInFixture{mailFixture{server, smtpServer, t}, redis, clock, false}, provider}
	}
	first := start()
	second, user := start("--public-url="+first.URL), first.signUpWithAllFactors()

	_, response := second.submitLoginCode(second.newDevice(), first.receiveLoginCode(user.Email))
	_, response = first.completeLogin(second.requireChallenge(response), user.totp.recoveryCodes[0])
	requireSuccess(t, response)

	flow := beginBrowserFlow(first.newDevice(), newWebBrowser(t), provider, false)
	proof := flow.getProof(strings.Replace(flow.authorize(user.identity), first.URL, second.URL, 1))
	_, response = first.finishProviderLogin(first.newDevice(), proof)
	_, response = second.completeLogin(first.requireChallenge(response), second.generateNextTOTPCode(user.totp))
	requireSuccess(t, response)
}
