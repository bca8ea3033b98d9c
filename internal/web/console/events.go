package console

import (
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
)

var eventPages = []page{{path: "/events", scopes: []auth.Scope{auth.ScopeEventsRead}, show: showEvents}}

type feedEvent struct {
	Type, Actor                   string
	AccountID, TeamID, ResourceID string
	OccurredAt                    time.Time
}

// listEvents returns a page of events, newest first. An empty accountID selects all events.
func listEvents(r *request, accountID, cursor string, size int) (connection[feedEvent], error) {
	var admin struct{ Events connection[feedEvent] }
	err := r.queryAdmin(`query ($first: Int!, $after: String, $accountId: ID) { admin { events(first: $first, after: $after, accountId: $accountId, newestFirst: true) {
		nodes { type actor accountId teamId resourceId occurredAt } pageInfo { hasNextPage endCursor }
	} } }`, variables{"first": size, "after": nullIfEmpty(cursor), "accountId": nullIfEmpty(accountID)}, &admin)
	return admin.Events, err
}

func showEvents(r *request) (view, error) {
	events, err := listEvents(r, strings.TrimSpace(r.getParam("q")), r.getParam("after"), pageSize)
	return view{"events", events}, err
}
