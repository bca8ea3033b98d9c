package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/store"
)

const updatableFields = `username email emailVerified displayName locale roles appMetadata`

func updateAccount(admin foyertest.Client, id string, input foyertest.Vars) foyertest.Response {
	return admin.Execute(`mutation ($id: ID!, $input: UpdateAccountInput!) {
		updateAccount(id: $id, input: $input) { account { `+updatableFields+` } `+foyertest.ErrorFields+` } }`, foyertest.Vars{"id": id, "input": input})
}

func readUpdatableFields(user foyertest.Client) string {
	return user.MustExecute(`{ me { `+updatableFields+` } }`, nil).Get("me").Raw
}

func TestUpdateAccount_KeepsOmittedFieldsAndClearsNullOnes(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann := f.signUpMember("ann")
		for _, step := range []struct {
			input    foyertest.Vars
			expected string
		}{
			{foyertest.Vars{}, `"ann", "email": "ann@example.com", "emailVerified": false, "displayName": null, "locale": null, "roles": [], "appMetadata": null`},
			{
				foyertest.Vars{
					"username": " Anna ", "email": "anna@example.com", "emailVerified": true, "displayName": "安娜", "locale": "zh_CN",
					"roles": []string{"editor", "admin", "editor"}, "appMetadata": foyertest.Vars{"plan": "pro"},
				},
				`"Anna", "email": "anna@example.com", "emailVerified": true, "displayName": "安娜", "locale": "zh-CN", "roles": ["editor", "admin"], "appMetadata": {"plan": "pro"}`,
			},
			{
				foyertest.Vars{"email": "anna@example.com", "displayName": nil, "roles": nil},
				`"Anna", "email": "anna@example.com", "emailVerified": true, "displayName": null, "locale": "zh-CN", "roles": [], "appMetadata": {"plan": "pro"}`,
			},
			{
				foyertest.Vars{"email": "other@example.com", "locale": nil, "appMetadata": nil},
				`"Anna", "email": "other@example.com", "emailVerified": false, "displayName": null, "locale": null, "roles": [], "appMetadata": null`,
			},
			{foyertest.Vars{"email": nil}, `"Anna", "email": "", "emailVerified": false, "displayName": null, "locale": null, "roles": [], "appMetadata": null`},
			{foyertest.Vars{"email": "", "username": "ANNA"}, `"ANNA", "email": "", "emailVerified": false, "displayName": null, "locale": null, "roles": [], "appMetadata": null`},
		} {
			response, expected := updateAccount(f.admin, ann.ID, step.input), `{"username": `+step.expected+`}`
			requireSuccess(t, response)
			assert.JSONEq(t, expected, response.Get("updateAccount.account").Raw)
			assert.JSONEq(t, expected, readUpdatableFields(ann))
		}
		assert.Equal(t, ann.ID, f.serverB.Anonymous().MustLogin("anna").ID)
		assert.NotEqual(t, ann.ID, f.signUpMember("ann").ID, "the old username and email must be free")
	})
}

func TestUpdateAccount_RejectsInvalidInputAndWritesNothing(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann, bob := server.SignUp("ann"), server.SignUp("bob")
	expected := readUpdatableFields(ann)
	for _, test := range []struct {
		field        string
		value        any
		expectedCode string
	}{
		{"username", nil, "INVALID_INPUT"},
		{"username", " ", "INVALID_INPUT"},
		{"username", "a b", "INVALID_INPUT"},
		{"username", "ＢＯＢ", "USERNAME_TAKEN"},
		{"email", "", "INVALID_INPUT"},
		{"email", "ann", "INVALID_INPUT"},
		{"email", strings.ToUpper(bob.Email), "EMAIL_TAKEN"},
		{"displayName", "a\nb", "INVALID_INPUT"},
		{"locale", "not a locale", "INVALID_INPUT"},
		{"roles", []string{"user,admin"}, "INVALID_INPUT"},
		{"appMetadata", foyertest.Vars{"k": strings.Repeat("v", 4096)}, "INVALID_INPUT"},
	} {
		input := foyertest.Vars{"username": "anna", "email": "anna@example.com", "roles": []string{"admin"}}
		input[test.field] = test.value
		assertFieldError(t, updateAccount(server.Admin(), ann.ID, input), test.expectedCode, test.field, test.value)
	}
	assertFieldError(t, updateAccount(server.Admin(), ann.ID, foyertest.Vars{"email": nil, "emailVerified": true}), "INVALID_INPUT", "emailVerified")
	for _, id := range []string{"unknown", "", "{a}*"} {
		assert.Equal(t, "NOT_FOUND", updateAccount(server.Admin(), id, foyertest.Vars{"username": "anna"}).ErrorCode())
	}
	assert.JSONEq(t, expected, readUpdatableFields(ann))
	assert.Empty(t, server.drainOutbox())
	server.SignUp("anna")
}

func TestUpdateAccount_NotifiesPreviousEmail(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann := server.SignUp("ann")
	for _, step := range []struct {
		input                                     foyertest.Vars
		expectedTo, expectedSubject, expectedText string
	}{
		{foyertest.Vars{"username": "anna"}, ann.Email, "Your username for", "is now anna"},
		{foyertest.Vars{"email": "b@example.com"}, ann.Email, "Your email address for", "no longer uses"},
		{foyertest.Vars{"email": "c@example.com", "username": "anne"}, "b@example.com", "Your email address and username", "is now anne"},
		{foyertest.Vars{"email": "c@example.com", "username": "anne", "locale": "zh", "roles": []string{"admin"}}, "", "", ""},
		{foyertest.Vars{"username": "安娜"}, "c@example.com", "用户名已修改", "已改为 安娜"},
		{foyertest.Vars{"email": nil}, "c@example.com", "邮箱已更换", "不再使用此邮箱"},
		{foyertest.Vars{"email": "d@example.com", "username": "ann"}, "", "", ""},
	} {
		requireSuccess(t, updateAccount(server.Admin(), ann.ID, step.input))
		if step.expectedTo != "" {
			assert.Contains(t, server.smtp.Receive(t, step.expectedTo, step.expectedSubject).Text, step.expectedText)
		}
		assert.Empty(t, server.drainOutbox(), step.input)
	}
}

func TestUpdateAccount_EmailInvalidatesTokensAndPendingEmail(t *testing.T) {
	t.Parallel()
	server := startMailFixture(t)
	ann, client := server.SignUp("ann"), server.Anonymous()
	resetToken, verificationToken := server.requestResetMail(ann.Email).Token, server.requestVerificationMail(ann.Email).Token
	changeToken := server.requestEmailChangeMail(ann, "pending@example.com").Token
	requireSuccess(t, updateAccount(server.Admin(), ann.ID, foyertest.Vars{"username": "anna"}))
	assert.True(t, isResetTokenValid(client, resetToken))

	for _, email := range []string{"new@example.com", ann.Email} {
		requireSuccess(t, updateAccount(server.Admin(), ann.ID, foyertest.Vars{"email": email}))
		assert.False(t, isResetTokenValid(client, resetToken))
		assert.Equal(t, "INVALID_TOKEN", verifyEmail(client, verificationToken).ErrorCode())
		assert.Equal(t, "INVALID_TOKEN", verifyEmail(client, changeToken).ErrorCode())
		assert.Empty(t, getLoginCode(client, email, foyertest.Password))
	}
	assert.Equal(t, "INVALID_CREDENTIALS", getLoginCode(client, "new@example.com", foyertest.Password))
}

func TestUpdateAccount_PublishesOneEventPerChange(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann := server.SignUp("ann")
	for range 2 {
		requireSuccess(t, updateAccount(server.Admin(), ann.ID, foyertest.Vars{"username": "anna", "email": "anna@example.com", "roles": []string{"admin"}}))
		setDisplayName(ann, "Anna")
		server.Admin().MustMutate(`$id: ID!`, `setAccountDisabled(id: $id, disabled: false)`, foyertest.Vars{"id": ann.ID})
	}

	db, err := store.Open(t.Context(), store.Config{URL: server.Redis.URL, Timeout: foyertest.DefaultTimeout})
	require.NoError(t, err)
	defer db.Close()
	page, err := db.Events.Read(t.Context(), store.EventQuery{Limit: 10})
	require.NoError(t, err)
	var actual []string
	for _, e := range page.Events {
		actual = append(actual, e.Type+" by "+e.Actor)
	}
	assert.Equal(t, []string{"account.created by user:" + ann.ID, "account.updated by admin_key", "account.updated by user:" + ann.ID}, actual)
}

func TestBackendFields_AreNotWrittenByUsers(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	backendFields := foyertest.Vars{"roles": []string{"admin"}, "appMetadata": foyertest.Vars{"plan": "pro"}}
	response := server.Anonymous().Register(foyertest.Vars{"username": "ann", "email": "ann@example.com", "password": foyertest.Password, "attributes": backendFields})
	requireSuccess(t, response)
	ann := server.Anonymous().MustLogin("ann")
	requireSuccess(t, executeMutation(ann, "updateProfile", "UpdateProfileInput", foyertest.Vars{"attributes": backendFields}))
	assert.Equal(t, "FORBIDDEN", updateAccount(ann, ann.ID, backendFields).ErrorCode())
	for name, value := range backendFields {
		assert.Contains(t, executeMutation(ann, "updateProfile", "UpdateProfileInput", foyertest.Vars{name: value}).Body, "unknown field")
		assert.Contains(t, server.Anonymous().Register(foyertest.Vars{"username": "bob", "email": "bob@example.com", "password": foyertest.Password, name: value}).Body, "unknown field")
	}
	assert.JSONEq(t, `{"roles": [], "appMetadata": null}`, ann.MustExecute(`{ me { roles appMetadata } }`, nil).Get("me").Raw)
}

func TestBackendFields_AreInputsOnlyOfUpdateAccountAndCreateAccount(t *testing.T) {
	t.Parallel()
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(t)})
	var paths []string
	var visitInput func(path, name string, inputType *ast.Type)
	visitInput = func(path, name string, inputType *ast.Type) {
		if path += "." + name; name == "roles" || name == "appMetadata" {
			paths = append(paths, path)
		}
		for _, field := range schema.Types[inputType.Name()].Fields {
			visitInput(path, field.Name, field.Type)
		}
	}
	for _, definition := range schema.Types {
		for _, field := range definition.Fields {
			for _, argument := range field.Arguments {
				visitInput(field.Name, argument.Name, argument.Type)
			}
		}
	}
	assert.ElementsMatch(t, []string{"createAccount.input.roles", "updateAccount.input.roles", "updateAccount.input.appMetadata"}, paths)
}

func TestUpdateAccount_GivesContestedUsernameToOneAccount(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		userIDs := []string{f.signUpMember("ann").ID, f.signUpMember("bob").ID, f.signUpMember("cat").ID}
		for round := range 5 {
			username := fmt.Sprint("contested", round)
			responses := sendConcurrently(len(userIDs)+1, func(i int) foyertest.Response {
				if i == len(userIDs) {
					return f.serverB.Anonymous().Register(foyertest.Vars{"username": username, "email": username + "@example.com", "password": foyertest.Password})
				}
				return updateAccount(f.admin, userIDs[i], foyertest.Vars{"username": username})
			})
			assert.Equal(t, map[string]int{"": 1, "USERNAME_TAKEN": len(userIDs)}, countCodes(responses))
		}
	})
}

func TestUpdateAccount_ConcurrentRenamesAndDeletionFreeEveryName(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		bob := f.signUpMember("bob", "acme")
		for round := range 6 {
			ann, isDeleted := f.signUpMember("ann", "acme"), round%3 != 0
			ann.AddFriend(bob)
			deleteAnn := func() foyertest.Response {
				if round%2 == 0 {
					return f.admin.Mutate(`$id: ID!`, `purgeAccount(id: $id)`, foyertest.Vars{"id": ann.ID})
				}
				return ann.Mutate(`$password: String!`, `deleteAccount(password: $password)`, foyertest.Vars{"password": foyertest.Password})
			}
			codes := countCodes(sendConcurrently(6, func(i int) foyertest.Response {
				if isDeleted && i == 0 {
					response := deleteAnn()
					assert.Empty(t, response.ErrorCode(), response.Body)
					return response
				}
				return updateAccount(f.admin, ann.ID, foyertest.Vars{"username": fmt.Sprint("name", i%4)})
			}))
			require.Equal(t, 6, codes[""]+codes["NOT_FOUND"], codes)
			if !isDeleted {
				username := ann.MustExecute(`{ me { username } }`, nil).Get("me.username").Str
				assert.Len(t, f.redis.ListKeys("*usernameKey:*"), 2)
				waitForUsernames(t, bob, `me { friends(matching: "`+username+`")`, username)
				waitForUsernames(t, bob, `team(id: "acme") { members(matching: "`+username+`")`, username)
				requireSuccess(t, deleteAnn())
			}
			assert.Len(t, f.redis.ListKeys("*usernameKey:*"), 1)
			assert.Empty(t, f.redis.ListKeys("*:friends:*"))
			assert.Equal(t, []string{"bob"}, listAcmeMembers(bob, ""))
		}
	})
}

// waitForUsernames waits until a connection, given as `PARENT { FIELD`, lists exactly expected.
func waitForUsernames(t *testing.T, client foyertest.Client, connection string, expected ...string) {
	t.Helper()
	foyertest.WaitUntil(t, fmt.Sprintf("%s lists %q", connection, expected), func() bool {
		actual := client.MustExecute(`{ `+connection+` { nodes { username } } } }`, nil).Strings("*.*.nodes.#.username")
		return strings.Join(actual, " ") == strings.Join(expected, " ")
	})
}

func TestUpdateAccount_RenameKeepsDataAndReordersEveryList(t *testing.T) {
	runWithTeamFixture(t, func(t *testing.T, f teamFixture) {
		ann, mia := f.signUpMember("annabel", "acme"), f.signUpMember("mia", "acme")
		friend, recipient, requester, blocker := f.signUpMember("friend"), f.signUpMember("recipient"), f.signUpMember("requester"), f.signUpMember("blocker")
		for _, user := range []foyertest.Client{ann, mia} {
			friend.AddFriend(user)
			user.MustMutateRelationship("requestFriend", recipient)
			requester.MustMutateRelationship("requestFriend", user)
			blocker.MustMutateRelationship("blockUser", user)
		}
		requireSuccess(t, recordInTeam(ann, "acme", "plan", "Plan"))
		filterableLists := map[string]foyertest.Client{`me { friends`: friend, `team(id: "acme") { members`: ann}
		for connection, viewer := range filterableLists { // This loads the roster into server B's cache.
			waitForUsernames(t, viewer, connection+`(matching: "anna")`, "annabel")
		}

		requireSuccess(t, updateAccount(f.admin, ann.ID, foyertest.Vars{"username": "Zoe"}))
		for connection, viewer := range filterableLists {
			waitForUsernames(t, viewer, connection, "mia", "Zoe")
			waitForUsernames(t, viewer, connection+`(matching: "zo")`, "Zoe")
			waitForUsernames(t, viewer, connection+`(matching: "anna")`)
		}
		waitForUsernames(t, recipient, `me { friendRequests`, "mia", "Zoe")
		waitForUsernames(t, requester, `me { sentFriendRequests`, "mia", "Zoe")
		waitForUsernames(t, blocker, `me { blocked`, "mia", "Zoe")
		waitForUsernames(t, ann, `me { friends`, "friend")
		assert.Equal(t, []string{"Plan"}, listTitles(ann))

		friend.MustMutateRelationship("removeFriend", ann)
		blocker.MustMutateRelationship("unblockUser", ann)
		f.admin.RemoveTeamMembers("acme", ann.ID)
		waitForUsernames(t, friend, `me { friends`, "mia")
		waitForUsernames(t, blocker, `me { blocked`, "mia")
		waitForUsernames(t, mia, `team(id: "acme") { members`, "mia")
	})
}
