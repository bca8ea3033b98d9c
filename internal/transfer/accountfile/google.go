package accountfile

import (
	"regexp"
	"slices"

	"github.com/foyer/foyer/store"
)

// Google gives a user the same subject in every app, and vendors export it unchanged. The
// subjects of most other providers depend on the client, which may be the vendor's own.
const googleIssuer = "https://accounts.google.com"

// googleSubjectPattern does not match a subject that a spreadsheet has rounded to 1.08E+20.
var googleSubjectPattern = regexp.MustCompile(`^\d{1,255}$`)

// addGoogleIdentity adds an identity to the record, whose RegisteredAt must have been set.
func (r *row) addGoogleIdentity(subject, email string) {
	identity, _, err := parseIdentity(identityItem{Issuer: googleIssuer, Subject: subject, Provider: "google", Email: email})
	identity.LinkedAt = r.record.RegisteredAt
	switch {
	case slices.ContainsFunc(r.record.Identities, func(other store.Identity) bool { return other.Subject == subject }):
	case err != nil, !googleSubjectPattern.MatchString(subject), len(r.record.Identities) == store.MaxIdentities:
		r.omitFactor("a Google identity was not imported: its ID must be digits, and an account has at most %d", store.MaxIdentities)
	default:
		r.record.Identities = append(r.record.Identities, identity)
	}
}
