package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// A user's TOTP state, passkeys and identities are fields of the user's hash, so CompareAndSet changes
// them atomically with the password and the email. Each passkey and each identity is one field.
const (
	passkeyFieldPrefix  = "passkey:"
	identityFieldPrefix = identityIndexName + ":"
	identityIndexName   = "identity"
)

// Limits per user.
const (
	MaxPasskeys   = 10
	MaxIdentities = 20
)

// ErrIdentityTaken means that another user has an identity.
var ErrIdentityTaken = apierror.New(apierror.InvalidInput, "this identity is linked to another account")

// TOTP is the state of a user's time-based one-time passwords. The zero value means that TOTP is disabled.
type TOTP struct {
	Seed SealedValue
	// LastStep is the time step of the last accepted code.
	LastStep int64
	// RecoveryCodeDigests are the text digests of the unused recovery codes.
	RecoveryCodeDigests []string
}

// IsEnabled reports whether a login needs a second factor.
func (t TOTP) IsEnabled() bool { return t.Seed != "" }

// Passkey is a WebAuthn credential. Its strings are valid UTF-8.
type Passkey struct {
	ID         string // a text digest of the credential ID
	Name       string
	CreatedAt  time.Time
	LastUsedAt time.Time // zero before the first use
	Credential string    // in JSON
}

// Identity is an account at an OpenID Connect provider. No two users have the same Issuer and Subject. Its strings are valid UTF-8.
type Identity struct {
	Issuer   string
	Subject  string
	Provider string // the provider's configured name when the identity was linked
	Email    string // as the provider stated it then, or ""
	LinkedAt time.Time
}

// GetByIdentity returns the user who has the identity with issuer and subject, or nil.
func (u *Users) GetByIdentity(ctx context.Context, issuer, subject string) (*User, error) {
	return u.getByIndexEntry(ctx, newIdentityEntry(Identity{Issuer: issuer, Subject: subject}))
}

// HasUnverifiedFactors reports whether u has passkeys or identities and an email that is not verified, as after an import or a
// backend's change of the email. They may belong to someone other than the email's owner, so its first proof removes them.
func (u *User) HasUnverifiedFactors() bool {
	return !u.EmailVerified && len(u.Passkeys)+len(u.Identities) > 0
}

func (i Identity) getKey() string { return i.Issuer + separator + i.Subject }

func formatIdentityField(key string) string { return identityFieldPrefix + digest(key) }

// appendFactorFields appends alternating names and values for u's passkeys and identities.
func (u *User) appendFactorFields(fields []string) []string {
	for _, p := range u.Passkeys {
		fields = append(fields, passkeyFieldPrefix+p.ID, strings.Join([]string{p.Name, formatMillis(p.CreatedAt), formatOptionalMillis(p.LastUsedAt), p.Credential}, separator))
	}
	for _, i := range u.Identities {
		fields = append(fields, formatIdentityField(i.getKey()), strings.Join([]string{i.Issuer, i.Subject, i.Provider, i.Email, formatMillis(i.LinkedAt)}, separator))
	}
	return fields
}

// decodeFactorField reports whether name is the field of a passkey or an identity, and if so inserts it into u's sorted list.
func (u *User) decodeFactorField(name, value string) bool {
	if id, isPasskey := strings.CutPrefix(name, passkeyFieldPrefix); isPasskey {
		u.Passkeys = append(u.Passkeys, Passkey{
			ID: id, Name: cutPart(&value), CreatedAt: parseMillis(cutPart(&value)), LastUsedAt: parseOptionalMillis(cutPart(&value)), Credential: cutPart(&value),
		})
		slices.SortFunc(u.Passkeys, func(a, b Passkey) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
		return true
	}
	if strings.HasPrefix(name, identityFieldPrefix) {
		u.Identities = append(u.Identities, Identity{
			Issuer: cutPart(&value), Subject: cutPart(&value), Provider: cutPart(&value), Email: cutPart(&value), LinkedAt: parseMillis(cutPart(&value)),
		})
		slices.SortFunc(u.Identities, func(a, b Identity) int {
			return cmp.Or(a.LinkedAt.Compare(b.LinkedAt), cmp.Compare(a.getKey(), b.getKey()))
		})
		return true
	}
	return false
}

// removesFactor reports whether oldHash has a passkey or an identity that newHash does not.
func removesFactor(oldHash, newHash map[string]string) bool {
	for name := range oldHash {
		if newHash[name] == "" && (strings.HasPrefix(name, passkeyFieldPrefix) || strings.HasPrefix(name, identityFieldPrefix)) {
			return true
		}
	}
	return false
}
