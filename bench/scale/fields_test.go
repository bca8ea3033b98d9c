//go:build linux

package scale

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator/core"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/mailtest"
	"github.com/foyer/foyer/internal/testutil/oidctest"
)

const (
	maxFieldSamples = 200
	fieldDuration   = 300 * time.Millisecond
)

// fieldsTimedElsewhere lists, by benchmark, the fields that BenchmarkFields omits.
var fieldsTimedElsewhere = map[string][]string{
	"BenchmarkSockets": {"Subscription.historyChanged", "Subscription.presenceChanged"},
	"BenchmarkSignIn": {
		"Mutation.completeLogin", "Mutation.beginTotpEnrollment", "Mutation.confirmTotpEnrollment",
		"Mutation.beginPasskeyRegistration", "Mutation.finishPasskeyRegistration", "Mutation.beginPasskeyLogin", "Mutation.loginWithPasskey",
		"Mutation.requestLoginCode", "Mutation.loginWithCode", "Mutation.beginProviderLogin", "Mutation.loginWithProvider",
	},
}

// fieldBenchmark is the state of BenchmarkFields at one size.
type fieldBenchmark struct {
	*fieldFixture
	terms      []corpus.Term
	smtpServer *mailtest.Server
	provider   *oidctest.Provider
	schema     *ast.Schema
	isTimed    map[string]bool // by coordinate
	nameCount  int
}

// BenchmarkFields measures the latency of each field and console page over HTTP, one request at a time.
// It fails if a root field, or one with arguments or an @auth rule, is not timed.
func BenchmarkFields(b *testing.B) {
	for _, size := range []struct {
		name                                                         string
		historyCount, friendCount, teamCount, termCount, onlineCount int
		usesBuiltInRedis                                             bool
	}{
		{"small", 100, 50, 5, 1000, 0, false},
		{"large", 10_000, 5000, 150, 1_000_000, 1_000_000, false},
		{"built-in", 100, 50, 5, 1000, 0, true},
	} {
		b.Run(size.name, func(b *testing.B) {
			f := &fieldBenchmark{
				terms: loadTerms(b, size.termCount)[:size.termCount], smtpServer: mailtest.Start(b, mailtest.Plain), provider: oidctest.Start(b, "alpha"),
				schema: gqlparser.MustLoadSchema(&ast.Source{Input: foyertest.ReadSchema(b)}), isTimed: map[string]bool{},
			}
			flags := []string{"--geo-db=" + foyertest.WriteGeoIPDatabase(b), "--smtp-url=" + f.smtpServer.URL, oidctest.WriteConfig(b, f.provider)}
			if size.usesBuiltInRedis {
				f.fieldFixture = newFieldFixture(b, nil, size.historyCount, size.friendCount, flags...)
			} else {
				f.fieldFixture = newFieldFixture(b, startRedis(b), size.historyCount, size.friendCount, flags...)
				f.setOnline(slices.Concat(f.friendIDs, listStrangerIDs(size.onlineCount)))
			}
			f.addTeamsAndTerms(size.teamCount)

			f.measureUserQueries()
			f.measureAdminQueries()
			f.measureConsolePages()
			f.measureHistoryMutations()
			f.measureTermMutations()
			f.measureFriendMutations()
			f.measureCredentialMutations()
			f.measureSupportMutations()
			f.measureTeamMutations()
			f.measureDeletions()
			require.Empty(b, f.listUntimedFields(), "time these fields, or add them to fieldsTimedElsewhere")
		})
	}
}

func (f *fieldBenchmark) addTeamsAndTerms(teamCount int) {
	f.addAllMembers("company")
	for i := range teamCount - 1 {
		f.admin.AddTeamMembers(fmt.Sprint("team", i), f.user.ID)
	}
	runCommand(f.B, "terms", "import", f.storageFlag, writeTermsFile(f.B, f.terms))
	f.server.WaitForIndexSync()
}

func (f *fieldBenchmark) addAllMembers(teamID string) {
	for accountIDs := range slices.Chunk(f.friendIDs, 1000) {
		f.admin.AddTeamMembers(teamID, accountIDs...)
	}
}

// fieldCall is the caller of an operation, and the value of its variable $v if it has one.
type fieldCall struct {
	client foyertest.Client
	value  any
}

// measure times an operation. prepare, which is not timed, precedes each call.
func (f *fieldBenchmark) measure(name, operation string, maxCount int, prepare func(i int) fieldCall) {
	document, err := parser.ParseQuery(&ast.Source{Input: operation})
	require.NoError(f, err, operation)
	var observers core.Events
	observers.OnField(func(_ *core.Walker, field *ast.Field) { f.isTimed[field.ObjectDefinition.Name+"."+field.Name] = true })
	core.Walk(f.schema, document, &observers)

	f.measureCalls(name, maxCount, fieldDuration, func(i int) func() {
		call := prepare(i)
		return func() { call.client.MustExecute(operation, foyertest.Vars{"v": call.value}) }
	})
}

// measureQueries times each of selections, inside format.
func (f *fieldBenchmark) measureQueries(client foyertest.Client, format string, selections ...string) {
	for _, selection := range selections {
		name, _, _ := strings.Cut(selection, " {")
		f.measure(name, fmt.Sprintf(format, selection), maxFieldSamples, func(int) fieldCall { return fieldCall{client: client} })
	}
}

// measureMutation times a field, whose $v has the type valueType. That is "" if it has no variable.
func (f *fieldBenchmark) measureMutation(field, valueType string, prepare func(i int) fieldCall) {
	f.measure(field, formatMutation(field, valueType), maxFieldSamples, prepare)
}

func formatMutation(field, valueType string) string {
	if valueType != "" {
		valueType = "($v: " + valueType + ")"
	}
	return "mutation " + valueType + " { " + field + selectErrors + "}"
}

// repeatCall returns a prepare function for the same call each time.
func repeatCall(client foyertest.Client, value any) func(int) fieldCall {
	return func(int) fieldCall { return fieldCall{client, value} }
}

// numberCalls returns a prepare function whose value is the index of the call, in format.
func numberCalls(client foyertest.Client, format string) func(int) fieldCall {
	return func(i int) fieldCall { return fieldCall{client, fmt.Sprintf(format, i)} }
}

// newName returns a username that has not been used.
func (f *fieldBenchmark) newName() string {
	f.nameCount++
	return fmt.Sprint("new", f.nameCount)
}

func (f *fieldBenchmark) listUntimedFields() (coordinates []string) {
	for _, listed := range fieldsTimedElsewhere {
		for _, coordinate := range listed {
			f.isTimed[coordinate] = true
		}
	}
	roots := []*ast.Definition{f.schema.Query, f.schema.Mutation, f.schema.Subscription}
	for _, object := range f.schema.Types {
		for _, field := range object.Fields {
			isResolved := slices.Contains(roots, object) || len(field.Arguments) > 0 || field.Directives.ForName("auth") != nil
			coordinate := object.Name + "." + field.Name
			if isResolved && object.Kind == ast.Object && !strings.Contains(coordinate, "__") && !f.isTimed[coordinate] {
				coordinates = append(coordinates, coordinate)
			}
		}
	}
	return coordinates
}
