package console

import (
	"slices"
	"strconv"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/health"
)

var overviewPages = []page{
	{path: "/", show: showOverview},
	{path: "/end-all-sessions", scopes: adminScope, show: confirmEndAllSessions, submit: endAllSessions},
}

// chartPeriods are the values of the days parameter.
var chartPeriods = []int{7, defaultChartPeriod, 90}

const (
	defaultChartPeriod = 30
	onlinePageSize     = 8
)

type overview struct {
	Scopes                                  []string
	AccountCount, SessionCount, OnlineCount int
	OnlineAccounts                          connection[accountSummary]
	DailyStats                              []dailyStats

	Health  health.Report
	Periods []int
	Charts  []chart
}

func showOverview(r *request) (view, error) {
	dayCount, _ := strconv.Atoi(r.getParam("days"))
	if !slices.Contains(chartPeriods, dayCount) {
		dayCount = defaultChartPeriod
	}
	data := overview{Health: r.deps.Health.GetReport(), Periods: chartPeriods}
	err := r.queryAdmin(`query ($canReadAccounts: Boolean!, $days: Int!, $first: Int!, $after: String) { admin {
		scopes
		... @include(if: $canReadAccounts) {
			accountCount sessionCount onlineCount
			onlineAccounts(first: $first, after: $after) { nodes { id username displayName } pageInfo { hasNextPage endCursor } }
			dailyStats(days: $days) { date signUps logins searches searchesWithoutResults }
		}
	} }`, variables{"canReadAccounts": r.hasScope(auth.ScopeAccountsRead), "days": dayCount, "first": onlinePageSize, "after": r.getCursor("online")}, &data)
	if len(data.DailyStats) > 0 {
		data.Charts = buildCharts(data.DailyStats)
	}
	return view{"overview", data}, err
}

func confirmEndAllSessions(*request) (view, error) {
	return newConfirmation(confirmation{
		Title: "End the sessions of all users?", Button: "End all sessions", CancelLocation: "/",
		Consequence: "Every user is signed out on every device within 2 seconds, and must sign in again. API keys and console sessions are not affected.",
	}), nil
}

func endAllSessions(r *request) (outcome, error) {
	return redirectTo("/", "All sessions were ended."), r.mutate(`mutation { revokeAllSessions { errors { ...Errors } } }`, nil, nil)
}
