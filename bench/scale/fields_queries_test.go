//go:build linux

package scale

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/search/fold"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

const (
	selectProfiles = ` { nodes { id username displayName online lastSeenAt } totalCount }`
	selectEntries  = ` { nodes { id title operatedAt metadata } pageInfo { endCursor } totalCount }`
	selectAccounts = ` { nodes { id username email online } }`
)

func (f *fieldBenchmark) getTermID(i int) string { return fold.DeriveTermID(f.terms[i].Text) }

func (f *fieldBenchmark) measureUserQueries() {
	for i := range 20 {
		f.user.MustMutate(`$v: ID!`, `recordPick(termId: $v)`, foyertest.Vars{"v": f.getTermID(i)})
		f.user.MustExecute(`query ($v: String!) { complete(prefix: $v) { text } }`, foyertest.Vars{"v": fmt.Sprint("zqzq", i)}) // a miss
	}
	f.measureQueries(f.user, `{ me { %s } }`,
		`id username email attributes`,
		`online`,
		`signInStatus { hasPassword lockedUntil }`,
		`recoveryCodeCount passkeys { id } identities { provider }`,
		`sessions { id device place { city } }`,
		`recentPicks { text }`,
		`teams { id name role }`,
		`history`+selectEntries,
		`history(operation: "edit")`+selectEntries,
		`history(matching: "quart")`+selectEntries,
		`friends`+selectProfiles,
		`friends(matching: "mar")`+selectProfiles,
		`friends(online: true)`+selectProfiles,
		`friendRequests { totalCount } sentFriendRequests { totalCount } blocked { totalCount }`,
	)
	f.measureQueries(f.user, `{ team(id: "company") { %s } }`,
		`members`+selectProfiles,
		`members(matching: "mar")`+selectProfiles,
		`members(online: true)`+selectProfiles,
	)
	f.measureQueries(f.user, `{ %s }`,
		`signInMethods { passkey providers { name } }`,
		`profile(username: "user1") { id relationship online }`,
		`profiles(ids: ["`+strings.Join(f.friendIDs[:min(100, len(f.friendIDs))], `","`)+`"]) { id online }`,
		`usernameAvailable(username: "free")`,
		`resetTokenValid(token: "foyer-mail_a.`+strings.Repeat("a", 43)+`")`,
		`complete(prefix: "s", personalize: true) { text recent }`,
	)
}

func (f *fieldBenchmark) measureAdminQueries() {
	// Requests with the admin key bypass the response cache.
	f.measureQueries(f.admin, `{ %s }`,
		`complete(prefix: "s") { termId text match highlights { start length } payload }`,
		`complete(prefix: "saqnta") { text highlights { start length } }`,
		`popular { text }`,
		`locate(ip: "81.2.69.142") { country city }`,
	)
	f.measureQueries(f.admin, `{ admin { %s } }`,
		`scopes`,
		`account(username: "ann") { id }`,
		`accounts`+selectAccounts,
		`accounts(matching: "mar")`+selectAccounts,
		`onlineAccounts`+selectAccounts,
		`accountCount`,
		`sessionCount`,
		`onlineCount`,
		`dailyStats(days: 366) { date logins }`,
		`teams { nodes { id name members(first: 1) { totalCount } } }`,
		`collections { name termCount }`,
		`apiKeys { id lastUsedAt }`,
		`webhooks { id pendingCount }`,
		`events(first: 1000) { nodes { id type occurredAt accountId } }`,
		`events(accountId: "user1") { nodes { id type } }`,
	)
	f.measureQueries(f.admin, `{ admin { collection(name: "default") { %s } } }`,
		fmt.Sprintf(`term(id: %q) { text }`, f.getTermID(0)),
		`terms { nodes { id text weight } }`,
		`misses { prefix count }`,
	)
}

// measureConsolePages times the pages that show stored data. Their forms run the mutations that are timed separately.
func (f *fieldBenchmark) measureConsolePages() {
	browser := f.server.Anonymous().WithCookies()
	browser.WithHeader("Content-Type", "application/x-www-form-urlencoded").Send(http.MethodPost, "/admin/sign-in", url.Values{"key": {foyertest.AdminKey}}.Encode())
	for _, path := range []string{
		"/", "/?days=90", "/end-all-sessions", "/accounts", "/accounts?q=mar", "/accounts/view?id=" + f.user.ID, "/accounts/edit?id=" + f.user.ID,
		"/completion", "/completion/terms?collection=default", "/completion/terms?collection=default&q=sa", "/completion/misses?collection=default",
		"/completion/settings?collection=default", "/completion/terms/edit?collection=default&id=" + url.QueryEscape(f.getTermID(0)),
		"/teams", "/teams/view?id=company", "/teams/view?id=company&q=mar", "/keys", "/webhooks", "/events", "/events?q=user1",
	} {
		f.measureCalls("/admin"+path, maxFieldSamples, fieldDuration, func(int) func() {
			return func() {
				response := browser.Send(http.MethodGet, "/admin"+path, "")
				require.Equal(f, http.StatusOK, response.Status, path)
				require.Contains(f, response.Body, "/admin/sign-out", path)
			}
		})
	}
}
