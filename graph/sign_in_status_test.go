package graph_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/crypto/bcrypt"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

const (
	signInStatusField = "signInStatus { hasPassword lastLoginAt lastFailureAt lockedUntil }"
	// twoFailuresFlag locks a counter at its second failure.
	twoFailuresFlag = "--rate-limit=account-failure=2/1h"
)

func getSignInStatus(admin foyertest.Client, id string) gjson.Result {
	return admin.MustExecute(`query ($id: ID!) { admin { account(id: $id) { `+signInStatusField+` } } }`, foyertest.Vars{"id": id}).Get("admin.account.signInStatus")
}

func isLocked(admin foyertest.Client, id string) bool {
	return getSignInStatus(admin, id).Get("lockedUntil").Type != gjson.Null
}

// mutateAccount executes a mutation whose only argument is an account's ID.
func mutateAccount(client foyertest.Client, mutation, id string) foyertest.Response {
	return client.Mutate(`$id: ID!`, mutation+`(id: $id)`, foyertest.Vars{"id": id})
}

// getLoginCodeBy is getLoginCode with the identifier in the input field named field.
func getLoginCodeBy(client foyertest.Client, field, identifier, password string) string {
	return client.Login(foyertest.Vars{field: identifier, "password": password}).ErrorCode()
}

// importWithPassword imports rows of id, username and email, each with foyertest.Password.
func importWithPassword(t *testing.T, redisURL string, rows ...string) {
	t.Helper()
	hash, err := bcrypt.GenerateFromPassword([]byte(foyertest.Password), bcrypt.MinCost)
	require.NoError(t, err)
	file := "id,username,email,passwordHash\n"
	for _, row := range rows {
		file += row + "," + string(hash) + "\n"
	}
	foyertest.MustRunCommand(t, file, "accounts", "import", "--format=csv", "--redis-url="+redisURL)
}

func TestSignInStatus_RecordsLoginsAndFailures(t *testing.T) {
	t.Parallel()
	clock := foyertest.NewClock()
	server := startServerWithClock(t, clock)
	admin, ann, registeredAt := server.Admin(), server.SignUp("ann"), clock.Now()
	status := getSignInStatus(admin, ann.ID)
	assert.JSONEq(t, `[true,null,null]`, status.Get("[hasPassword,lastFailureAt,lockedUntil]").Raw)
	assert.WithinDuration(t, registeredAt, status.Get("lastLoginAt").Time(), 0)
	export := func() string {
		_, stdout, _ := foyertest.RunCommand(t, "", "accounts", "export", "--redis-url="+server.Redis.URL)
		return stdout
	}
	expectedExport := export()
	require.Contains(t, expectedExport, ann.ID)

	clock.Advance(time.Minute)
	logInWithWrongPassword(ann, ann.Email)
	logInWithWrongPassword(ann, "unknown@example.com")
	failedAt := clock.Now()
	clock.Advance(time.Minute)
	ann.MustLogin("ann")

	status = ann.MustExecute(`{ me { `+signInStatusField+` } }`, nil).Get("me.signInStatus")
	assert.WithinDuration(t, failedAt, status.Get("lastFailureAt").Time(), 0)
	assert.WithinDuration(t, clock.Now(), status.Get("lastLoginAt").Time(), 0)
	assert.Equal(t, expectedExport, export())
	assert.Len(t, admin.ListEvents(), 1, "only the registration is an event")
	assert.Len(t, server.Redis.ListKeys("*:user:*"), 1, "a failure must not create a user")
}

func TestLogin_FailureTakesSameRoundTripsForUnknownAccount(t *testing.T) {
	t.Parallel()
	proxy := redistest.StartProxy(t, redistest.StartNode(t))
	client := startServerOn(t, proxy.URL(), trustLoopbackFlag, "--rate-limit=all=1000/1h").SignUp("ann").WithClientIP("203.0.113.9")
	countCallRoundTrips := newRoundTripCounter(proxy)
	countRoundTrips := func(email string) int {
		return countCallRoundTrips(func() { require.Equal(t, "INVALID_CREDENTIALS", logInWithWrongPassword(client, email).ErrorCode()) })
	}
	assert.Equal(t, countRoundTrips(client.Email), countRoundTrips("unknown@example.com"))
}

func TestSignInStatus_IsBatchedOverAccounts(t *testing.T) {
	t.Parallel()
	const accountCount = 40
	node := redistest.StartNode(t)
	proxy, rows := redistest.StartProxy(t, node), make([]string, accountCount)
	server := startServerOn(t, proxy.URL(), twoFailuresFlag)
	for i := range rows {
		rows[i] = fmt.Sprintf("id%d,user%[1]d,user%[1]d@example.com", i)
	}
	importWithPassword(t, node.URL(), rows...)
	exhaustFailureLimit(t, server.Anonymous(), 2, func(int) string { return "user7@example.com" })

	admin := server.Admin()
	query := `{ admin { ` + foyertest.RepeatTemplate(accountCount, `a#: account(id: "id#") { id signInStatus { lockedUntil } } `) + ` } }`
	assert.Less(t, newRoundTripCounter(proxy)(func() {
		lockedIDs := admin.MustExecute(query, nil).Strings(`admin.@values.#(signInStatus.lockedUntil%"2*")#.id`)
		require.Equal(t, []string{"id7"}, lockedIDs)
	}), accountCount)
}

func TestUnlockAccount_LiftsEveryReportedLockout(t *testing.T) {
	foyertest.RunOnNodeAndCluster(t, func(t *testing.T, redis *foyertest.Redis) {
		server := startServerOn(t, redis.URL, trustLoopbackFlag, twoFailuresFlag)
		importWithPassword(t, redis.URL, "ann,ann,ann@example.com", "bob,Bob Smith,bob@example.com", "cat,cat@old.example,")
		admin := server.Admin()
		for i, lockout := range []struct {
			id, field, identifier, otherSpelling string
			isKnownNetwork                       bool
		}{
			{"ann", "email", "ann@example.com", "ANN@example.com", false},
			{"ann", "username", "ann", "Ａnn", false},
			{"ann", "email", "ann@example.com", "ann@example.com", true},
			{"bob", "username", "Bob Smith", "bob smith", false},
			{"bob", "email", "Bob Smith", "BOB SMITH", false},
			{"cat", "username", "cat@old.example", "CAT@old.example", false},
			{"cat", "email", "cat@old.example", "ｃat@old.example", false},
		} {
			client := server.Anonymous().WithClientIP(fmt.Sprint("203.0.113.", i))
			logIn := func(identifier, password string) string {
				return getLoginCodeBy(client, lockout.field, identifier, password)
			}
			if lockout.isKnownNetwork {
				require.Empty(t, logIn(lockout.identifier, foyertest.Password))
			}
			logIn(lockout.identifier, wrongPassword)
			assert.False(t, isLocked(admin, lockout.id), lockout)
			logIn(lockout.otherSpelling, wrongPassword)
			require.Equal(t, "RATE_LIMITED", logIn(lockout.identifier, foyertest.Password), lockout)
			assert.WithinDuration(t, time.Now().Add(time.Hour), getSignInStatus(admin, lockout.id).Get("lockedUntil").Time(), 5*time.Minute, lockout)

			requireSuccess(t, mutateAccount(admin, "unlockAccount", lockout.id))
			assert.False(t, isLocked(admin, lockout.id), lockout)
			assert.Empty(t, logIn(lockout.identifier, foyertest.Password), lockout)
		}

		ann := server.Anonymous().MustLogin("ann")
		for _, expectedCode := range []string{"INVALID_CREDENTIALS", "INVALID_CREDENTIALS", "RATE_LIMITED"} {
			require.Equal(t, expectedCode, changePassword(ann, wrongPassword, newPassword).ErrorCode())
		}
		requireSuccess(t, mutateAccount(admin, "unlockAccount", ann.ID))
		requireSuccess(t, changePassword(ann, foyertest.Password, newPassword))
	})
}

func TestUnlockAccount_KeepsLimitsOfOtherAccounts(t *testing.T) {
	t.Parallel()
	server := startServer(t, trustLoopbackFlag, twoFailuresFlag, "--rate-limit=address-failure=4/1h")
	// The email of bob is also the private login name of ann, so they share a counter.
	importWithPassword(t, server.Redis.URL, "ann,bob@example.com,ann@example.com", "bob,bob,bob@example.com", "cat,cat,cat@example.com")
	admin, client := server.Admin(), server.Anonymous().WithClientIP("203.0.113.9")
	exhaustFailureLimit(t, client, 2, func(int) string { return "bob@example.com" })
	exhaustFailureLimit(t, client, 2, func(i int) string { return fmt.Sprint(i, "@example.com") })
	require.True(t, isLocked(admin, "ann"))

	requireSuccess(t, mutateAccount(admin, "unlockAccount", "ann"))
	assert.True(t, isLocked(admin, "bob"))
	assert.Equal(t, "RATE_LIMITED", getLoginCode(client, "cat@example.com", foyertest.Password), "the address is still limited")
	assert.Empty(t, getLoginCode(client, "ann@example.com", foyertest.Password))
	exhaustFailureLimit(t, client, 2, func(int) string { return "ann@example.com" })
}
