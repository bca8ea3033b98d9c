package graph_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func newRegisterInput(username, email, password string) foyertest.Vars {
	return foyertest.Vars{"username": username, "email": email, "password": password}
}

func checkUsername(client foyertest.Client, username string) foyertest.Response {
	return client.Execute(`query ($name: String!) { usernameAvailable(username: $name) }`, foyertest.Vars{"name": username})
}

func deleteAccount(client foyertest.Client, password string) foyertest.Response {
	return client.Execute(`mutation ($password: String!) { deleteAccount(password: $password) { errors { code } } }`, foyertest.Vars{"password": password})
}

func TestRegister_UsernameAndEmailAreUniqueAfterNormalization(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	client := server.Anonymous()
	id := client.Register(newRegisterInput("Ann", "Ann@Example.com", foyertest.Password)).Get("auth.account.id").Str
	requireSuccess(t, client.Register(newRegisterInput("张三", "zhang@例子.中国", foyertest.Password)))

	for _, duplicate := range []struct{ username, email, expectedCode string }{
		{"other", " ann@example.com ", "EMAIL_TAKEN"},
		{"aNN", "other@example.com", "USERNAME_TAKEN"},
		{"Ａｎｎ", "other@example.com", "USERNAME_TAKEN"},
		{"张三", "other@example.com", "USERNAME_TAKEN"},
	} {
		assert.Equal(t, duplicate.expectedCode, client.Register(newRegisterInput(duplicate.username, duplicate.email, foyertest.Password)).ErrorCode(), duplicate)
	}
	assert.Equal(t, "false", checkUsername(client, "ANN").Get("usernameAvailable").Raw)
	assert.Equal(t, "true", checkUsername(client, "other").Get("usernameAvailable").Raw)

	for field, identifier := range map[string]string{"email": " ANN@example.COM", "username": "ann"} {
		login := client.Login(foyertest.Vars{field: identifier, "password": foyertest.Password})
		assert.JSONEq(t, `{"id": "`+id+`", "username": "Ann", "email": "Ann@Example.com"}`, login.Get("auth.account").Raw)
		lookup := server.Admin().MustExecute(`query ($name: String) { admin { account(`+field+`: $name) { id } } }`, foyertest.Vars{"name": identifier})
		assert.Equal(t, id, lookup.Get("admin.account.id").Str)
	}
}

func TestRegister_ConcurrentDuplicatesCreateOneAccount(t *testing.T) {
	t.Parallel()
	for expectedCode, getIdentifiers := range map[string]func(i int) (username, email string){
		"EMAIL_TAKEN":    func(i int) (string, string) { return fmt.Sprint("user", i), "ann@example.com" },
		"USERNAME_TAKEN": func(i int) (string, string) { return "ann", fmt.Sprint(i, "@example.com") },
	} {
		server := startServer(t)
		client := server.Anonymous()
		responses := sendConcurrently(50, func(i int) foyertest.Response {
			username, email := getIdentifiers(i)
			return client.Register(newRegisterInput(username, email, foyertest.Password))
		})

		assert.Equal(t, map[string]int{"": 1, expectedCode: 49}, countCodes(responses))
		for _, pattern := range []string{"*:user:*", "*:emailKey:*", "*:usernameKey:*"} {
			assert.Len(t, server.Redis.ListKeys(pattern), 1, pattern)
		}
		assert.Empty(t, server.Redis.ListKeys("*:lease:*"))
	}
}

func TestLogin_ComparesEntireNormalizedPassword(t *testing.T) {
	t.Parallel()
	maxBcryptPassword := strings.Repeat("tulip-harbour-nine", 4) // 72 bytes
	multibytePassword := strings.Repeat("我家那只猫叫小橘子", 7)
	for scheme, expectedPrefix := range map[string]string{"argon2id": "$argon2id$v=19$m=19456,t=2,p=1$", "bcrypt": "$2a$04$"} {
		server := foyertest.Start(t, "--password-hash="+scheme, "--bcrypt-cost=4")
		client := server.Anonymous()
		for i, passwords := range []struct{ registered, equivalent, different string }{
			{"caf\u00e9 by the sea", "cafe\u0301 by the sea", "cafe by the sea"},
			{maxBcryptPassword, maxBcryptPassword, maxBcryptPassword + "a"},
			{multibytePassword + "码", multibytePassword + "码", multibytePassword + "密"},
		} {
			username := fmt.Sprint("user", i)
			requireSuccess(t, client.Register(newRegisterInput(username, username+"@example.com", passwords.registered)))
			if i == 0 {
				assert.Regexp(t, "^"+regexp.QuoteMeta(expectedPrefix), getStoredHash(t, server))
			}
			assert.Empty(t, client.Login(foyertest.Vars{"username": username, "password": passwords.equivalent}).ErrorCode())
			assert.Equal(t, "INVALID_CREDENTIALS", client.Login(foyertest.Vars{"username": username, "password": passwords.different}).ErrorCode())
		}
	}
}

// getStoredHash returns the password hash of the only user on server.
func getStoredHash(t *testing.T, server *foyertest.Server) (hash string) {
	t.Helper()
	key := server.Redis.ListKeys("*:user:*")[0]
	// In a cluster, every master but the key's owner replies with a redirect.
	for _, master := range server.Redis.Masters {
		hash += master.Client().HGet(t.Context(), key, "passwordHash").Val() + master.Client().HGet(t.Context(), key, "passwordTail").Val()
	}
	return hash
}

func TestLogin_RehashesWithConfiguredScheme(t *testing.T) {
	t.Parallel()
	bcryptServer := startServer(t)
	ann := bcryptServer.SignUp("ann")
	ann.WithServer(foyertest.StartOn(t, bcryptServer.Redis.URL)).MustLogin("ann")
	assert.Contains(t, getStoredHash(t, bcryptServer), "$argon2id$")
	assert.True(t, ann.IsSignedIn())
	ann.MustLogin("ann")
	assert.Contains(t, getStoredHash(t, bcryptServer), "$2a$04$")
}

func TestRegister_ReportsInvalidField(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	for _, invalid := range []struct{ field, value, expectedCode string }{
		{"username", "", "INVALID_INPUT"},
		{"username", "a@b", "INVALID_INPUT"},
		{"username", "１２3", "INVALID_INPUT"},
		{"username", "two words", "INVALID_INPUT"},
		{"username", "zero\u200bwidth", "INVALID_INPUT"},
		{"username", strings.Repeat("名", 65), "INVALID_INPUT"},
		{"email", "no-at-sign", "INVALID_INPUT"},
		{"email", "Ann <ann@example.com>", "INVALID_INPUT"},
		{"email", "ann@example.com\r\nBcc: bo@example.com", "INVALID_INPUT"},
		{"email", strings.Repeat("a", 250) + "@example.com", "INVALID_INPUT"},
		{"password", "七个字的密码啊", "WEAK_PASSWORD"},
		{"password", strings.Repeat("long ", 52), "WEAK_PASSWORD"},
		{"password", "Password123", "WEAK_PASSWORD"},
		{"password", "88888888", "WEAK_PASSWORD"},
		{"password", "aaaaaaaa", "WEAK_PASSWORD"},
		{"password", "987654321", "WEAK_PASSWORD"},
		{"password", "12341234", "WEAK_PASSWORD"},
		{"password", "woaini1314", "WEAK_PASSWORD"},
		{"password", "Annabelle", "WEAK_PASSWORD"},
		{"password", "ann@example.com", "WEAK_PASSWORD"},
		{"displayName", "two\nlines", "INVALID_INPUT"},
		{"phone", "call me", "INVALID_INPUT"},
		{"locale", "not a locale", "INVALID_INPUT"},
	} {
		input := newRegisterInput("annabelle", "ann@example.com", foyertest.Password)
		input[invalid.field] = invalid.value
		response := server.Anonymous().Register(input)
		assertFieldError(t, response, invalid.expectedCode, invalid.field, invalid)
		assert.Equal(t, "[null,null]", response.Get("auth.[token,account]").Raw)
	}
	assert.Empty(t, server.Redis.ListKeys("*:user:*"))
	assert.Equal(t, "BAD_USER_INPUT", checkUsername(server.Anonymous(), "a@b").ErrorCode())
}

func TestLogin_FailureRevealsNoAccountOrSecret(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	ann, client := server.SignUp("ann"), server.Anonymous()
	existingAccountResponse := client.Login(foyertest.Vars{"email": ann.Email, "password": wrongPassword})
	assert.Equal(t, "INVALID_CREDENTIALS", existingAccountResponse.ErrorCode())
	for _, email := range []string{"unknown@example.com", "malformed"} {
		assert.Equal(t, existingAccountResponse.Body, client.Login(foyertest.Vars{"email": email, "password": wrongPassword}).Body)
	}
	assert.Equal(t, "INVALID_INPUT", client.Login(foyertest.Vars{"password": foyertest.Password}).ErrorCode())

	assert.Contains(t, server.Log(), "event=wrong_password")
	for _, secret := range []string{wrongPassword, foyertest.Password, ann.Token} {
		assert.NotContains(t, server.Log(), secret)
	}
}

func TestUpdateProfile_PreservesOmittedAndClearsNullFields(t *testing.T) {
	t.Parallel()
	client := foyertest.Start(t).Anonymous().WithHeader("Accept-Language", "zh-CN,zh;q=0.9,en;q=0.8")
	input := newRegisterInput("ann", "ann@example.com", foyertest.Password)
	input["displayName"], input["phone"] = "安", "+86 10 5555 0100"
	ann := client.WithToken(client.Register(input).Get("auth.token").Str)

	const profileFields = "{ displayName avatarUrl phone locale attributes appearOffline }"
	updateProfile := func(input foyertest.Vars) foyertest.Response {
		return ann.Execute(`mutation ($input: UpdateProfileInput!) { updateProfile(input: $input) { account `+profileFields+foyertest.ErrorFields+` } }`,
			foyertest.Vars{"input": input})
	}
	const expected = `{"displayName": "安", "avatarUrl": "https://example.com/a.png", "phone": null, "locale": "zh-CN",
		"attributes": {"theme": "dark"}, "appearOffline": true}`
	assert.JSONEq(t, expected, updateProfile(foyertest.Vars{
		"avatarUrl": "https://example.com/a.png", "phone": nil, "attributes": foyertest.Vars{"theme": "dark"}, "appearOffline": true,
	}).Get("updateProfile.account").Raw)

	for _, url := range []string{"javascript:alert(1)", "http://example.com/a.png", "https://"} {
		assertFieldError(t, updateProfile(foyertest.Vars{"displayName": "changed", "avatarUrl": url}), "INVALID_INPUT", "avatarUrl", url)
	}
	assert.JSONEq(t, expected, ann.MustExecute(`{ me `+profileFields+` }`, nil).Get("me").Raw)
}

func TestDeleteAccount_RemovesKeysAndReleasesIdentifiers(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	otherSession := ann.MustLogin("ann")
	recordViews(t, ann, "diary")

	assert.Equal(t, "INVALID_CREDENTIALS", deleteAccount(ann, wrongPassword).ErrorCode())
	requireSuccess(t, deleteAccount(ann, foyertest.Password))

	assert.False(t, otherSession.IsSignedIn())
	for _, pattern := range []string{"*" + ann.ID + "*", "*:emailKey:*", "*:usernameKey:*", "*:recency:*"} {
		assert.Empty(t, server.Redis.ListKeys(pattern))
	}
	newAnn := server.SignUp("ann")
	assert.NotEqual(t, ann.ID, newAnn.ID)
	assert.Empty(t, getRecentDocumentIDs(newAnn, nil))
}
