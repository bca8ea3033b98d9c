//go:build linux

package scale

import (
	"fmt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const quotedPassword = `"` + foyertest.Password + `"`

// mustMutate executes a field without timing it. See measureMutation.
func mustMutate(client foyertest.Client, field, valueType string, value any) {
	client.MustExecute(formatMutation(field, valueType), foyertest.Vars{"v": value})
}

func (f *fieldBenchmark) measureHistoryMutations() {
	f.measureMutation(`recordOperation(input: {documentId: $v, operation: "edit", title: "Notes"})`, "ID!", numberCalls(f.user, "new-%d"))
	f.measureMutation(`removeHistoryEntry(documentId: $v)`, "ID!", numberCalls(f.user, "new-%d"))
	f.measureMutation(`recordOperations(inputs: $v)`, "[RecordOperationInput!]!", func(i int) fieldCall {
		inputs := make([]foyertest.Vars, 50)
		for n := range inputs {
			inputs[n] = foyertest.Vars{"accountId": f.friendIDs[n], "documentId": fmt.Sprint(i), "operation": "view", "title": "Notes"}
		}
		return fieldCall{f.admin, inputs}
	})
	f.fillHistory()
	f.measureMutation(`updateDocuments(documents: [{documentId: "document-0", title: $v}], accountIds: ["`+f.user.ID+`"])`, "String", numberCalls(f.admin, "Title %d"))
	f.measureMutation(`clearHistory`, "", func(int) fieldCall {
		f.fillHistory()
		return fieldCall{client: f.user}
	})
}

func (f *fieldBenchmark) measureTermMutations() {
	f.measureMutation(`recordPick(termId: $v)`, "ID!", func(i int) fieldCall { return fieldCall{f.user, f.getTermID(i)} })
	f.measureMutation(`clearRecentPicks`, "", func(i int) fieldCall {
		mustMutate(f.user, `recordPick(termId: $v)`, "ID!", f.getTermID(i))
		return fieldCall{client: f.user}
	})
	f.measureMutation(`putTerms(terms: [{text: $v}])`, "String", numberCalls(f.admin, "new %d"))
	f.measureMutation(`removeTerms(ids: [$v])`, "ID!", func(i int) fieldCall { return fieldCall{f.admin, f.getTermID(i)} })
	f.measureMutation(`clearMisses(collection: "default")`, "", repeatCall(f.admin, nil))
	const configure = `configureCollection(input: {name: "other", pickWeight: $v})`
	f.measureMutation(configure, "Float", func(i int) fieldCall { return fieldCall{f.admin, i} })
	f.measureMutation(`deleteCollection(name: "other")`, "", func(int) fieldCall {
		mustMutate(f.admin, configure, "Float", 1)
		return fieldCall{client: f.admin}
	})
}

// measureFriendMutations times each action after the steps that lead to its state.
func (f *fieldBenchmark) measureFriendMutations() {
	friend := f.server.Anonymous().MustLogin(f.friendIDs[0])
	apply := func(action string) { f.user.MustMutateRelationship(action, friend) }
	for _, action := range []struct {
		name    string
		prepare func()
	}{
		{"requestFriend", func() { apply("removeFriend") }},
		{"blockUser", func() { apply("unblockUser") }},
		{"unblockUser", func() { apply("blockUser") }},
		{"removeFriend", func() { f.user.AddFriend(friend) }},
		{"acceptFriend", func() { apply("removeFriend"); friend.MustMutateRelationship("requestFriend", f.user) }},
	} {
		f.measureMutation(action.name+`(id: $v)`, "ID!", func(int) fieldCall {
			action.prepare()
			return fieldCall{f.user, friend.ID}
		})
	}
	// These copy the name to the user's teams, and a username also to the lists of the user's friends.
	f.measureMutation(`updateProfile(input: {displayName: $v})`, "String", numberCalls(f.user, "Ann %d"))
	f.measureMutation(`changeUsername(username: $v)`, "String!", numberCalls(f.user, "ann%d"))
}

// A field with a password includes one bcrypt hash at the minimum cost.
func (f *fieldBenchmark) measureCredentialMutations() {
	anonymous, setup := f.server.Anonymous(), signInTimer{}
	signUp := func() foyertest.Client { return f.server.SignUp(f.newName()) }
	login := func() foyertest.Client { return anonymous.MustLogin(f.friendIDs[1]) }
	signUpVerified := func() foyertest.Client {
		user := setup.signUpWithProvider(anonymous, f.provider, f.newName())
		mustMutate(user, `changePassword(input: {newPassword: $v})`, "String!", foyertest.Password)
		user.ID = user.MustExecute(`{ me { id } }`, nil).Get("me.id").Str
		return user
	}
	enrollTOTP := func(int) fieldCall {
		user := signUpVerified()
		setup.enrollTOTP(f.B, user)
		return fieldCall{client: user}
	}

	f.measureMutation(`register(input: $v)`, "RegisterInput!", func(int) fieldCall {
		name := f.newName()
		return fieldCall{anonymous, foyertest.Vars{"username": name, "email": name + "@example.com", "password": foyertest.Password}}
	})
	f.measureMutation(`login(input: {username: "user1", password: `+quotedPassword+`})`, "", repeatCall(anonymous, nil))
	f.measureMutation(`logout`, "", func(int) fieldCall { return fieldCall{client: login()} })
	f.measureMutation(`revokeSession(id: $v)`, "ID!", func(int) fieldCall {
		return fieldCall{value: login().MustExecute(`{ me { sessions { id current } } }`, nil).Get("me.sessions.#(current==true).id").Str, client: login()}
	})
	f.measureMutation(`revokeOtherSessions`, "", func(int) fieldCall { return fieldCall{client: login()} })
	f.measureMutation(`createAccessToken(teamId: "company")`, "", repeatCall(f.user, nil))
	f.measureMutation(`reauthenticate(input: {password: `+quotedPassword+`})`, "", repeatCall(f.user, nil))
	f.measureMutation(`changePassword(input: {currentPassword: `+quotedPassword+`, newPassword: `+quotedPassword+`})`, "", repeatCall(f.user, nil))
	f.measureMutation(`changeEmail(input: {newEmail: $v, password: `+quotedPassword+`})`, "String!", numberCalls(f.user, "ann%d@example.com"))
	f.measureMutation(`requestEmailVerification(email: $v)`, "String!", repeatCall(anonymous, "user2@example.com"))
	f.measureMutation(`requestPasswordReset(email: $v)`, "String!", repeatCall(anonymous, "user2@example.com"))
	receiveToken := func(requestField string) func(int) fieldCall {
		return func(int) fieldCall {
			email := signUp().Email
			mustMutate(anonymous, requestField+`(email: $v)`, "String!", email)
			return fieldCall{anonymous, f.smtpServer.Receive(f, email, "").Token}
		}
	}
	f.measureMutation(`verifyEmail(token: $v)`, "String!", receiveToken("requestEmailVerification"))
	f.measureMutation(`resetPassword(input: {token: $v, newPassword: `+quotedPassword+`})`, "String!", receiveToken("requestPasswordReset"))

	f.measureMutation(`regenerateRecoveryCodes`, "", enrollTOTP)
	f.measureMutation(`disableTotp`, "", enrollTOTP)
	f.measureMutation(`resetSecondFactors(id: $v)`, "ID!", func(i int) fieldCall { return fieldCall{f.admin, enrollTOTP(i).client.ID} })
	f.measureMutation(`removePasskey(id: $v)`, "ID!", func(int) fieldCall {
		user := signUpVerified()
		setup.addPasskey(f.B, user)
		return fieldCall{user, user.MustExecute(`{ me { passkeys { id } } }`, nil).Get("me.passkeys.0.id").Str}
	})
	f.measureMutation(`unlinkProvider(provider: "alpha")`, "", func(int) fieldCall { return fieldCall{client: signUpVerified()} })
}

func (f *fieldBenchmark) measureSupportMutations() {
	f.measureMutation(`createAccount(input: {email: $v})`, "String!", numberCalls(f.admin, "invited%d@example.com"))
	f.measureMutation(`updateAccount(id: "user3", input: {displayName: $v})`, "String", numberCalls(f.admin, "Name %d"))
	f.measureMutation(`setAccountDisabled(id: "user4", disabled: $v)`, "Boolean!", func(i int) fieldCall { return fieldCall{f.admin, i%2 == 0} })
	f.measureMutation(`unlockAccount(id: "user3")`, "", repeatCall(f.admin, nil))
	f.measureMutation(`sendPasswordReset(id: "user3")`, "", repeatCall(f.admin, nil))
	f.measureMutation(`revokeAccountSessions(id: $v)`, "ID!", func(int) fieldCall { return fieldCall{f.admin, f.server.Anonymous().MustLogin("user3").ID} })
	f.measureMutation(`purgeAccount(id: $v)`, "ID!", func(int) fieldCall { return fieldCall{f.admin, f.server.SignUp(f.newName()).ID} })

	// Each creation is preceded by a deletion, which keeps the count within its limit.
	endpointURL := foyertest.StartWebhookEndpoint(f, nil).URL
	for _, resource := range []struct{ create, remove, list string }{
		{`createApiKey(input: {name: "backend", scopes: [TERMS_READ]})`, `revokeApiKey(id: $v)`, "apiKeys"},
		{fmt.Sprintf(`createWebhook(input: {url: %q})`, endpointURL), `deleteWebhook(id: $v)`, "webhooks"},
	} {
		listIDs := func() []string {
			return f.admin.MustExecute(`{ admin { list: `+resource.list+` { id } } }`, nil).Strings("admin.list.#.id")
		}
		removeAll := func() {
			for _, id := range listIDs() {
				mustMutate(f.admin, resource.remove, "ID!", id)
			}
		}
		f.measureMutation(resource.create, "", func(int) fieldCall {
			removeAll()
			return fieldCall{client: f.admin}
		})
		removeAll()
		f.measureMutation(resource.remove, "ID!", func(int) fieldCall {
			mustMutate(f.admin, resource.create, "", nil)
			return fieldCall{f.admin, listIDs()[0]}
		})
	}
}

func (f *fieldBenchmark) measureTeamMutations() {
	f.measureMutation(`putTeam(input: {id: "company", name: $v})`, "String", numberCalls(f.admin, "Company %d"))
	f.measureMutation(`putTeamMembers(teamId: "company", members: [{accountId: "user1", role: $v}])`, "String", numberCalls(f.admin, "role%d"))
	f.measureMutation(`removeTeamMembers(teamId: "company", accountIds: [$v])`, "ID!", func(int) fieldCall {
		f.admin.AddTeamMembers("company", f.user.ID)
		f.fillHistory()
		return fieldCall{f.admin, f.user.ID}
	})
}

// measureDeletions times once each deletion of the fixture's largest data.
func (f *fieldBenchmark) measureDeletions() {
	f.admin.AddTeamMembers("company", f.user.ID)
	f.fillHistory()
	for _, deletion := range []struct {
		client foyertest.Client
		field  string
	}{
		{f.user, `deleteAccount(password: ` + quotedPassword + `)`},
		{f.admin, `deleteTeam(id: "company")`},
		{f.admin, `revokeAllSessions`},
	} {
		f.measure(deletion.field, formatMutation(deletion.field, ""), 1, repeatCall(deletion.client, nil))
	}
}
