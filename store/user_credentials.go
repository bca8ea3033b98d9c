package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/foyer/foyer/store/rdb"
)

var updateCredentialsScript = loadScript("users/update_credentials", authParams, rdb.Idempotent, commitMarkerParams,
	rdb.Keys("tokensKey", "leaseKey"), rdb.Numbers("credentialVersion"), rdb.Strings("tokenDigest", "pendingEmail", "pendingEmailID"),
	rdb.Bools("changesPassword", "changesEmail"), rdb.StringLists("fields"))

// CredentialPrecondition is the compare-and-set condition of a credential change. The change returns
// ErrCredentialsChanged if User.CredentialVersion is outdated or the token is no longer stored.
// It returns ErrUnauthenticated if there is neither a token digest nor a valid session.
type CredentialPrecondition struct {
	// User is as it was read when its password, or the token, was checked.
	User *User
	// SessionID is the session in which the password was checked. It is ignored if TokenDigest is set.
	SessionID SessionID
	// TokenDigest identifies an email token, which the change consumes.
	TokenDigest string
}

func (p CredentialPrecondition) getCaller() caller {
	switch {
	case p.User == nil:
		return caller{}
	case p.TokenDigest != "":
		return newCaller(TrustedUser(p.User.ID)) // The script requires a stored token from a trusted caller.
	default:
		return newCaller(SessionRef{p.User.ID, p.SessionID})
	}
}

// SetPassword replaces the password hash and the known networks, invalidates all email tokens, and ends every
// session except the precondition's. A token also proves ownership of the email, which becomes verified.
// If it is the first proof, the passkeys and identities are removed; see User.HasUnverifiedFactors.
func (u *Users) SetPassword(ctx context.Context, precondition CredentialPrecondition, hash, networks string, markers ...CommitMarker) error {
	fields := append(encodePasswordHash(hash), knownNetworksField, networks)
	if user := precondition.User; user != nil && user.Origin != (Origin{}) {
		fields = append(fields, ownPasswordField, EncodeBool(true))
	}
	if precondition.TokenDigest != "" {
		fields = append(fields, emailVerifiedField, EncodeBool(true))
	}
	var freedEntries []uniqueIndexEntry
	if user := precondition.User; user != nil && precondition.TokenDigest != "" && user.HasUnverifiedFactors() {
		for nameAndValue := range slices.Chunk(user.appendFactorFields(nil), 2) {
			fields = append(fields, nameAndValue[0], "")
		}
		freedEntries = user.listIdentityEntries()
	}
	err := u.updateCredentials(ctx, precondition, credentialUpdate{fields: fields, changesPassword: true}, markers)
	if isApplied(err) {
		u.uniqueIndex.deleteStale(ctx, freedEntries...)
	}
	return err
}

// SetEmail replaces the email with the pending email, whose canonical form is emailKey, invalidates
// all email tokens, and frees the old address. It returns ErrEmailTaken if another user has the new one.
func (u *Users) SetEmail(ctx context.Context, precondition CredentialPrecondition, emailKey string, markers ...CommitMarker) error {
	if err := precondition.getCaller().validate(); err != nil {
		return err
	}
	user, after := precondition.User, precondition.User.Clone()
	after.Email = user.PendingEmail
	fields := []string{emailField, user.PendingEmail, emailKeyField, emailKey, emailVerifiedField, EncodeBool(true)}
	err := u.uniqueIndex.withReservation(ctx, user.ID, []uniqueIndexEntry{newEmailEntry(emailKey)}, func(leaseKey string) error {
		return u.withChange(ctx, user, after, func() error {
			return u.updateCredentials(ctx, precondition, credentialUpdate{fields: fields, emailLeaseKey: leaseKey}, markers)
		})
	})
	if err == nil {
		u.uniqueIndex.deleteStale(ctx, newEmailEntry(user.EmailKey))
	}
	return err
}

// SetPendingEmail sets User.PendingEmail and User.PendingEmailID, replacing any earlier request.
func (u *Users) SetPendingEmail(ctx context.Context, precondition CredentialPrecondition, email, id string, markers ...CommitMarker) error {
	return u.updateCredentials(ctx, precondition, credentialUpdate{fields: []string{pendingEmailField, email, pendingEmailIDField, id}}, markers)
}

// SetEmailVerified sets User.EmailVerified.
func (u *Users) SetEmailVerified(ctx context.Context, precondition CredentialPrecondition, markers ...CommitMarker) error {
	return u.updateCredentials(ctx, precondition, credentialUpdate{fields: []string{emailVerifiedField, EncodeBool(true)}}, markers)
}

type credentialUpdate struct {
	fields          []string // alternating names and values
	changesPassword bool
	emailLeaseKey   string // set if the email changes: the lease that reserves the new one
}

func (u *Users) updateCredentials(ctx context.Context, precondition CredentialPrecondition, update credentialUpdate, markers []CommitMarker) error {
	c, user := precondition.getCaller(), precondition.User
	if err := c.validate(); err != nil {
		return err
	}
	markerKeys, err := getCommitMarkerKeys(user.ID, markers)
	if err != nil {
		return err
	}
	unusedLeaseKey := leaseKey(user.ID, "") // never set
	call := updateCredentialsScript.NewCall().WaitForReplica().
		Key("tokensKey", emailTokensKey(user.ID)).
		Key("leaseKey", cmp.Or(update.emailLeaseKey, unusedLeaseKey)).
		KeyList("commitMarkerKeys", markerKeys).
		Arg("credentialVersion", user.CredentialVersion).
		Arg("tokenDigest", precondition.TokenDigest).
		Arg("pendingEmail", user.PendingEmail).
		Arg("pendingEmailID", user.PendingEmailID).
		Arg("changesPassword", update.changesPassword).
		Arg("changesEmail", update.emailLeaseKey != "").
		StringList("fields", update.fields)

	reply := u.auth.eval(ctx, c, call, 3)
	status, endedIDs := reply.At(1).Enum(statusOK, statusPreconditionFailed, statusLeaseExpired), reply.At(2).Texts()
	switch err := reply.Err(); {
	case errors.Is(err, ErrUserNotFound):
		return ErrCredentialsChanged
	case !isApplied(err):
		return err
	case status == statusPreconditionFailed:
		return ErrCredentialsChanged
	case status == statusLeaseExpired:
		return errReservationConflict
	default:
		u.sessions.cleanUpEnded(ctx, user.ID, endedIDs)
		return err
	}
}
