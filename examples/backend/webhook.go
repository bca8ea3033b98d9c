package main

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// newWebhookHandler responds with an error until the event's change is committed, so that Foyer retries.
func (s *server) newWebhookHandler(webhook *standardwebhooks.Webhook) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var event struct {
			Type string
			Data struct{ AccountID string }
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err != nil || webhook.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil {
			err = newInputError("invalid webhook signature or body")
		} else if event.Type == "account.deleted" {
			err = s.removeAccount(event.Data.AccountID)
		}
		writeResponse(w, nil, err)
	}
}

// removeAccount is idempotent, because deliveries can repeat. If the account owned a team, the earliest
// remaining member becomes the owner. A team with no members is deleted with its documents.
func (s *server) removeAccount(accountID string) error {
	s.db.writeMu.Lock()
	defer s.db.writeMu.Unlock()
	current := s.db.snapshot.Load()
	next := current.clone()
	for teamID, t := range current.Teams {
		next.removeMember(teamID, accountID)
		if t.isOwner(accountID) {
			next.Outbox = append(next.Outbox, outboxEntry{Key: recordKey{TeamID: teamID}})
		}
		if len(next.Teams[teamID].MemberIDs) == 0 {
			delete(next.Teams, teamID)
			maps.DeleteFunc(next.Documents, func(_ string, d document) bool { return d.TeamID == teamID })
		}
	}
	return s.db.commit(next)
}
