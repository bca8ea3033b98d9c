package console

import (
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/auth"
)

// section is an entry of the navigation.
type section struct {
	Path, Label string
	Icon        string     // the id of a symbol in static/icons.svg
	Scope       auth.Scope // without it, the entry is marked as unavailable
}

var sections = []section{
	{"/", "Overview", "overview", ""},
	{"/accounts", "Accounts", "account", auth.ScopeAccountsRead},
	{"/completion", "Completion", "search", auth.ScopeTermsRead},
	{"/teams", "Teams", "team", auth.ScopeTeamsWrite},
	{"/keys", "API keys", "key", auth.ScopeAdmin},
	{"/webhooks", "Webhooks", "webhook", auth.ScopeAdmin},
	{"/events", "Events", "event", auth.ScopeEventsRead},
}

// getSection returns the section of the request's path.
func (r *request) getSection() section {
	index := slices.IndexFunc(sections, func(s section) bool { return strings.HasPrefix(r.path+"/", s.Path+"/") })
	return sections[max(index, 0)]
}
