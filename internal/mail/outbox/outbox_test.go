package outbox

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/store"
)

func TestSubscription_MapsSignInEventsToJobs(t *testing.T) {
	newPayload := NewSubscription(nil).NewPayload
	user := &store.User{ID: "1", Username: "ann", Email: "ann@example.com", PasswordHash: "hash", Passkeys: []store.Passkey{{Name: "chosen by the user"}}}
	for eventType, expected := range map[event.Type]store.MailJob{
		event.TOTPEnabled:              {Kind: "factor-added", Factor: "totp"},
		event.TOTPDisabled:             {Kind: "factor-removed", Factor: "totp"},
		event.PasskeyAdded:             {Kind: "factor-added", Factor: "passkey"},
		event.PasskeyRemoved:           {Kind: "factor-removed", Factor: "passkey"},
		event.IdentityLinked:           {Kind: "factor-added", Factor: "provider"},
		event.IdentityUnlinked:         {Kind: "factor-removed", Factor: "provider"},
		event.RecoveryCodesRegenerated: {Kind: "recovery-codes-replaced"},
		event.SecondFactorsReset:       {Kind: "second-factors-reset"},
		event.EmailClaimed:             {Kind: "credentials-removed"},
		event.PasswordChanged:          {Kind: "password-changed"},
	} {
		expected.UserID, expected.Username, expected.To = "1", "ann", "ann@example.com"
		assert.Equal(t, expected, newPayload(t.Context(), event.New(eventType, user)), eventType)
		assert.Nil(t, newPayload(t.Context(), event.New(eventType, &store.User{ID: "2", PasswordHash: "hash"})), "%s of a user without an email", eventType)
	}
	assert.Nil(t, newPayload(t.Context(), event.New(event.EmailClaimed, &store.User{ID: "3", Email: "bob@example.com"})), "no password was removed")
	assert.Nil(t, newPayload(t.Context(), event.New(event.Unlocked, user)))
}
