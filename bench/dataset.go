package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/store"
)

const (
	historyLimit     = 100 // Foyer's default, and the baseline's
	documentsPerUser = 150 // exceeds historyLimit, so that recordOperation evicts entries of a full history

	// maxSmallUserCount is the largest -users for which histories are full and Foyer is seeded through its API.
	maxSmallUserCount = 2000

	detailsCount = 10_000
)

// dataset is the data that every server is seeded with.
type dataset struct {
	terms         []corpus.Term
	users         []user
	isLarge       bool // -users exceeds maxSmallUserCount
	historyLength int
	details       []documentDetails
}

// user has the JSON field names of an account import. Foyer's API assigns another ID.
type user struct {
	ID          string `json:"id"`
	Username    string `json:"username"`
	Email       string `json:"email"`
	DisplayName string `json:"displayName"`

	hasDetails bool // whether the user's entries have titles and metadata
}

// recordInput is a RecordOperationInput.
type recordInput struct {
	DocumentID string `json:"documentId"`
	Operation  string `json:"operation"`
	documentDetails
}

type documentDetails struct {
	Title    string            `json:"title,omitempty"`
	Metadata *documentMetadata `json:"metadata,omitempty"`
}

// documentMetadata has 100 to 300 bytes in JSON.
type documentMetadata struct {
	Type      string   `json:"type"`
	URL       string   `json:"url"`
	Revision  int      `json:"revision"`
	IsStarred bool     `json:"starred"`
	Tags      []string `json:"tags"`
}

// newDataset returns only the data that operations need. It has userCount users without details,
// userCount users with details, or both.
func newDataset(operations []operation, minTermCount, userCount int) (data *dataset, err error) {
	data = &dataset{isLarge: userCount > maxSmallUserCount}
	if slices.ContainsFunc(operations, func(op operation) bool { return op.needsTerms }) {
		if data.terms, err = corpus.Load(minTermCount); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(operations, func(op operation) bool { return op.needsHistory }) {
		data.historyLength = historyLimit
		if data.isLarge {
			data.historyLength = historyPageSize
		}
	}
	if slices.ContainsFunc(operations, func(op operation) bool { return !op.needsTerms && !op.needsDetails || op.hasConcurrentWrites }) {
		data.addUsers(userCount, false)
	}
	if slices.ContainsFunc(operations, func(op operation) bool { return op.needsDetails }) {
		data.addUsers(userCount, true)
		data.details, err = generateDetails()
	}
	return data, err
}

func (d *dataset) addUsers(count int, hasDetails bool) {
	for range count {
		username := fmt.Sprint("user", len(d.users))
		d.users = append(d.users, user{store.NewUserID(), username, username + "@example.com", fmt.Sprint("Test User ", len(d.users)), hasDetails})
	}
}

// getRecordInput returns a view of one of a user's documents.
func (d *dataset) getRecordInput(userIndex, documentIndex int) recordInput {
	input := recordInput{DocumentID: fmt.Sprint("doc-", documentIndex), Operation: "view"}
	if d.users[userIndex].hasDetails {
		input.documentDetails = d.details[(userIndex*documentsPerUser+documentIndex)%len(d.details)]
	}
	return input
}

// generateDetails returns titles of about 25 to 75 characters that mix English and Chinese, with metadata.
func generateDetails() ([]documentDetails, error) {
	generator, err := corpus.NewTitleGenerator()
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(6, 6))
	types := []string{"document", "spreadsheet", "slides"}
	tags := strings.Fields("planning finance engineering marketing draft approved archived onboarding 产品设计 会议纪要 季度报告 待审核")
	var details []documentDetails
	for _, title := range generator.Generate(detailsCount, 50) {
		metadata := &documentMetadata{
			Type:      types[rng.IntN(len(types))],
			URL:       fmt.Sprintf("https://example.com/d/%016x%s", rng.Uint64(), strings.Repeat("/section", rng.IntN(6))),
			Revision:  rng.IntN(1000),
			IsStarred: rng.IntN(5) == 0,
		}
		for _, i := range rng.Perm(len(tags))[:1+rng.IntN(9)] {
			metadata.Tags = append(metadata.Tags, tags[i])
		}
		details = append(details, documentDetails{title.Text, metadata})
	}
	return details, nil
}
