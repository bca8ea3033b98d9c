package event

import (
	"maps"
	"slices"
)

// Type is the kind of an Event. Its value is the name of the security event in the log.
type Type string

// The values of Type.
const (
	Registered           Type = "registered"
	Created              Type = "created"
	Invited              Type = "invited"
	InvitationAccepted   Type = "invitation_accepted"
	Imported             Type = "imported"
	ProfileUpdated       Type = "profile_updated"
	AccountUpdated       Type = "account_updated"
	PasswordChanged      Type = "password_changed"
	PasswordReset        Type = "password_reset"
	EmailChangeRequested Type = "email_change_requested"
	EmailChanged         Type = "email_changed"
	EmailVerified        Type = "email_verified"
	Disabled             Type = "disabled"
	Enabled              Type = "enabled"
	Unlocked             Type = "unlocked"
	SessionsRevoked      Type = "sessions_revoked"
	Deleted              Type = "deleted"
	Purged               Type = "purged"

	TOTPEnabled              Type = "totp_enabled"
	TOTPDisabled             Type = "totp_disabled"
	RecoveryCodesRegenerated Type = "recovery_codes_regenerated"
	PasskeyAdded             Type = "passkey_added"
	PasskeyRemoved           Type = "passkey_removed"
	IdentityLinked           Type = "identity_linked"
	IdentityUnlinked         Type = "identity_unlinked"
	SecondFactorsReset       Type = "second_factors_reset"
	// EmailClaimed is the first proof of an email by a login code, which removes the first factors and the sessions.
	EmailClaimed Type = "email_claimed"

	// TeamMemberAdded is also the type of a change of role.
	TeamMemberAdded   Type = "team_member_added"
	TeamMemberRemoved Type = "team_member_removed"

	AllSessionsRevoked Type = "all_sessions_revoked"
	APIKeyCreated      Type = "api_key_created"
	APIKeyRevoked      Type = "api_key_revoked"
	WebhookCreated     Type = "webhook_created"
	WebhookDeleted     Type = "webhook_deleted"
	SigningKeyRotated  Type = "signing_key_rotated"
)

// feedTypes maps each Type to its name in the feed and in webhooks. A Type that is absent is only logged.
var feedTypes = map[Type]string{
	Registered:         "account.created",
	Created:            "account.created",
	Invited:            "account.created",
	Imported:           "account.created",
	ProfileUpdated:     "account.updated",
	AccountUpdated:     "account.updated",
	EmailChanged:       "account.updated",
	EmailVerified:      "account.updated",
	PasswordChanged:    "account.credentials_changed",
	PasswordReset:      "account.credentials_changed",
	InvitationAccepted: "account.credentials_changed",
	Unlocked:           "account.unlocked",
	SessionsRevoked:    "account.sessions_revoked",
	AllSessionsRevoked: "sessions.all_revoked",
	Disabled:           "account.disabled",
	Enabled:            "account.enabled",
	Deleted:            "account.deleted",
	Purged:             "account.deleted",
	TeamMemberAdded:    "team.member_added",
	TeamMemberRemoved:  "team.member_removed",
	APIKeyCreated:      "api_key.created",
	APIKeyRevoked:      "api_key.revoked",
	WebhookCreated:     "webhook.created",
	WebhookDeleted:     "webhook.deleted",
	SigningKeyRotated:  "signing_key.rotated",

	TOTPEnabled:              "account.credentials_changed",
	TOTPDisabled:             "account.credentials_changed",
	RecoveryCodesRegenerated: "account.credentials_changed",
	PasskeyAdded:             "account.credentials_changed",
	PasskeyRemoved:           "account.credentials_changed",
	IdentityLinked:           "account.credentials_changed",
	IdentityUnlinked:         "account.credentials_changed",
	SecondFactorsReset:       "account.credentials_changed",
	EmailClaimed:             "account.credentials_changed",
}

// FeedTypes lists the types of the feed's events, sorted.
var FeedTypes = slices.Compact(slices.Sorted(maps.Values(feedTypes)))

func (t Type) isSignUp() bool { return t != Imported && feedTypes[t] == feedTypes[Registered] }

// isSecurityEvent is false for the types that are routine, or are written in bulk.
func (t Type) isSecurityEvent() bool {
	return t != Imported && t != ProfileUpdated && t != TeamMemberAdded && t != TeamMemberRemoved
}
