package main

import (
	"fmt"
	"slices"
)

const (
	historyPageSize = 20 // equals history(first:) in the queries below

	completeQuery  = `query($v: String!) { complete(prefix: $v, limit: 10) { text weight } }`
	historyQuery   = `{ me { history(first: 20) { nodes { documentId operation operatedAt } } } }`
	recordMutation = `mutation($v: ID!) { recordOperation(input: {documentId: $v, operation: "edit"}) { entry { documentId operatedAt } errors { message } } }`
	profileQuery   = `{ me { id username email displayName } }`

	detailedHistoryQuery   = `{ me { history(first: 20) { nodes { documentId operation operatedAt title metadata } } } }`
	detailedRecordMutation = `mutation($input: RecordOperationInput!) { recordOperation(input: $input) { entry { documentId operatedAt title metadata } errors { message } } }`

	// These have a name, fragments and __typename, as Apollo clients send them.
	apolloCompleteQuery  = `query Complete($v: String!) { complete(prefix: $v, limit: 10) { ...Match __typename } } fragment Match on Suggestion { text weight __typename }`
	apolloHistoryQuery   = `query Recent { me { id history(first: 20) { nodes { ...Entry __typename } __typename } __typename } } ` + entryFragment
	apolloRecordMutation = `mutation Record($input: RecordOperationInput!) { recordOperation(input: $input) { entry { ...Entry __typename } errors { message __typename } __typename } } ` + entryFragment
	apolloProfileQuery   = `query Me { me { ...Viewer __typename } } fragment Viewer on Account { id username email displayName __typename }`
	entryFragment        = `fragment Entry on HistoryEntry { documentId operation operatedAt __typename }`
)

// operation is a benchmarked request. Its query has at most one variable: $v, a string, or $input, a recordInput.
type operation struct {
	name                 string
	query, operationName string
	expected             expectation
	workload

	targets          rateTargets
	maxRedisCPURatio float64 // Foyer's target for Redis CPU time per request, as a fraction of serverPrevious's; 0 if there is none

	usesCookie bool // authenticate by cookie, in a cross-origin request

	// Only Foyer supports these.
	isPersisted         bool // send the query's hash instead of its text
	hasConcurrentWrites bool // record picks and put terms during the run
}

// rateTargets contains, by server name, Foyer's minimum rate as a multiple of that server's.
type rateTargets map[string]float64

// expectation describes a valid response body: it contains substring at least minCount times.
type expectation struct {
	substring string
	minCount  int
}

var (
	anySuggestion   = expectation{`"text":`, 1}
	anyEntry        = expectation{`"operatedAt":`, 1}
	fullHistoryPage = expectation{`"operatedAt":`, historyPageSize}
	fullProfile     = expectation{`"displayName":"`, 1}
)

// detailsSubstring matches the end of a non-null title and the start of non-null metadata.
const detailsSubstring = `","metadata":{`

var allOperations = []operation{
	{name: "complete", query: completeQuery, expected: anySuggestion, workload: typingWorkload, targets: rateTargets{serverBaseline: 7}},
	{name: "complete-new", query: completeQuery, expected: anySuggestion, workload: uniquePrefixWorkload, targets: rateTargets{serverBaseline: 2.5}},
	{name: "history", query: historyQuery, expected: fullHistoryPage, workload: historyWorkload, targets: rateTargets{serverMercurius: 2}, maxRedisCPURatio: 0.5},
	{name: "record", query: recordMutation, expected: anyEntry, workload: historyWorkload, targets: rateTargets{serverMercurius: 1.6}, maxRedisCPURatio: 2.0 / 3},
	{name: "me", query: `{ me { id } }`, expected: expectation{`"id":`, 1}, workload: accountWorkload, targets: rateTargets{serverMercurius: 1.8}, maxRedisCPURatio: 0.5},

	{name: "complete-fragments", query: apolloCompleteQuery, operationName: "Complete", expected: anySuggestion, workload: typingWorkload},
	{name: "complete-persisted", query: apolloCompleteQuery, isPersisted: true, expected: anySuggestion, workload: typingWorkload},
	{name: "complete-busy", query: completeQuery, hasConcurrentWrites: true, expected: anySuggestion, workload: typingWorkload},

	{name: "history-details", query: detailedHistoryQuery, expected: expectation{detailsSubstring, historyPageSize}, workload: detailsWorkload},
	{name: "history-fragments", query: apolloHistoryQuery, operationName: "Recent", expected: fullHistoryPage, workload: historyWorkload},
	{name: "history-cookie", query: apolloHistoryQuery, operationName: "Recent", usesCookie: true, expected: fullHistoryPage, workload: historyWorkload},

	{name: "record-details", query: detailedRecordMutation, expected: expectation{detailsSubstring, 1}, workload: detailsWorkload},
	{name: "record-fragments", query: apolloRecordMutation, operationName: "Record", expected: anyEntry, workload: historyWorkload},
	{name: "record-cookie", query: apolloRecordMutation, operationName: "Record", usesCookie: true, expected: anyEntry, workload: historyWorkload},

	{name: "me-profile", query: profileQuery, expected: fullProfile, workload: accountWorkload},
	{name: "me-fragments", query: apolloProfileQuery, operationName: "Me", expected: fullProfile, workload: accountWorkload},
	{name: "me-cookie", query: apolloProfileQuery, operationName: "Me", usesCookie: true, expected: fullProfile, workload: accountWorkload},
}

// selectOperations returns the operations with these names, or all of them for the single name "all".
func selectOperations(names []string) ([]operation, error) {
	if slices.Equal(names, []string{"all"}) {
		return allOperations, nil
	}
	var selected []operation
	for _, name := range names {
		i := slices.IndexFunc(allOperations, func(op operation) bool { return op.name == name })
		if i < 0 {
			return nil, fmt.Errorf("-operations: unknown operation %q", name)
		}
		selected = append(selected, allOperations[i])
	}
	return selected, nil
}
