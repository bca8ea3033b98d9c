package mail

import "slices"

// Kind selects a message's wording. The values are stored in the outbox and name template files, so they must not change.
type Kind string

// The kinds of message that contain a link with a single-use token.
const (
	ResetPassword   Kind = "reset-password"
	VerifyEmail     Kind = "verify-email"
	ConfirmNewEmail Kind = "confirm-new-email"
	Invitation      Kind = "invitation"
)

// LoginCode is the kind of message that contains a code, and no link.
const LoginCode Kind = "login-code"

// The kinds of notification, which contain no link.
const (
	PasswordChanged         Kind = "password-changed"
	EmailChanged            Kind = "email-changed"
	UsernameChanged         Kind = "username-changed"
	EmailAndUsernameChanged Kind = "email-and-username-changed"
	AlreadyRegistered       Kind = "already-registered"
	CredentialsRemoved      Kind = "credentials-removed"
	FactorAdded             Kind = "factor-added"
	FactorRemoved           Kind = "factor-removed"
	RecoveryCodesReplaced   Kind = "recovery-codes-replaced"
	SecondFactorsReset      Kind = "second-factors-reset"
)

// Factor is what a FactorAdded or FactorRemoved message is about. Templates compare the values, so they must not change.
type Factor string

// The values of Factor.
const (
	TOTP     Factor = "totp"
	Passkey  Factor = "passkey"
	Provider Factor = "provider"
)

var (
	linkKinds   = []Kind{ResetPassword, VerifyEmail, ConfirmNewEmail, Invitation}
	changeKinds = []Kind{PasswordChanged, EmailChanged, UsernameChanged, EmailAndUsernameChanged, CredentialsRemoved, FactorAdded, FactorRemoved, RecoveryCodesReplaced, SecondFactorsReset}
	allKinds    = slices.Concat(linkKinds, changeKinds, []Kind{AlreadyRegistered, LoginCode})
)

// ReportsChange reports whether a message of this kind notifies a user of a change to their account.
func (k Kind) ReportsChange() bool { return slices.Contains(changeKinds, k) }

func (k Kind) hasLink() bool { return slices.Contains(linkKinds, k) }

func (k Kind) hasFactor() bool { return k == FactorAdded || k == FactorRemoved }
