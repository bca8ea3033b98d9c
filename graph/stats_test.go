package graph_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestDailyStats_SumsServersByDay(t *testing.T) {
	t.Parallel()
	redis, clock := foyertest.NewRedis(t), foyertest.NewClock()
	serverA := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags()...)
	serverB := foyertest.StartOnWithClock(t, clock, redis.URL, withFastHashFlags()...)
	readDays := func(server *foyertest.Server) foyertest.Response {
		return server.Admin().MustExecute(`{ admin { dailyStats(days: 3) { signUps logins searches searchesWithoutResults } dates: dailyStats(days: 366) { date } } }`, nil)
	}
	search := func(server *foyertest.Server, prefixes ...string) {
		for _, prefix := range prefixes {
			server.Anonymous().MustExecute(`query ($prefix: String!) { complete(prefix: $prefix) { text } }`, foyertest.Vars{"prefix": prefix})
		}
	}
	serverA.Admin().MustMutate("", `putTerms(terms: [{text: "redis"}])`, nil)
	serverA.WaitForIndexSync()
	serverB.WaitForIndexSync()

	serverA.SignUp("ann")
	serverB.SignUp("bob")
	serverB.Anonymous().MustLogin("ann")
	serverA.Admin().MustMutate("", `createAccount(input: {email: "cy@example.com"})`, nil)
	foyertest.MustRunCommand(t, "username,email,passwordHash\ndee,dee@example.com,\n", "accounts", "import", "--redis-url="+redis.URL)
	assert.NotEmpty(t, serverA.Anonymous().Login(foyertest.Vars{"username": "ann", "password": wrongPassword}).ErrorCode())
	assert.NotEmpty(t, serverA.Anonymous().Register(newRegisterInput("ann", "other@example.com", foyertest.Password)).ErrorCode())
	search(serverA, "red", "red", "red", "", " ", "zebra", "zebra") // The response cache serves the repetitions.
	search(serverB, "red", "quail")
	serverB.Stop()

	const emptyDay, firstDay = `{"signUps":0,"logins":0,"searches":0,"searchesWithoutResults":0}`, `{"signUps":3,"logins":3,"searches":7,"searchesWithoutResults":3}`
	waitForDays := func(expected string) {
		foyertest.WaitUntil(t, "dailyStats is "+expected, func() bool { return readDays(serverA).Get("admin.dailyStats").Raw == expected })
	}
	waitForDays("[" + emptyDay + "," + emptyDay + "," + firstDay + "]")
	clock.Advance(48 * time.Hour)
	waitForDays("[" + firstDay + "," + emptyDay + "," + emptyDay + "]")

	dates := readDays(serverA).Strings("admin.dates.#.date")
	assert.Len(t, dates, 366)
	assert.Equal(t, clock.Now().UTC().AddDate(0, 0, -365).Format(time.DateOnly), dates[0])
	assert.Equal(t, clock.Now().UTC().Format(time.DateOnly), dates[365])
	for _, dayCount := range []string{"0", "367"} {
		assert.Equal(t, "BAD_USER_INPUT", serverA.Admin().Execute(`{ admin { dailyStats(days: `+dayCount+`) { date } } }`, nil).ErrorCode())
	}
}
