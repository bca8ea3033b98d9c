package accountfile

import (
	"strings"

	"github.com/foyer/foyer/store"
)

// newSupabaseLayout returns the layout of the table auth.users. Second factors are in
// another table, from which a query may add the columns has_mfa and totp_secret.
func newSupabaseLayout(Options) (layout, error) {
	return layout{
		columns:         newColumns("id", "email", "encrypted_password", "created_at", "phone", "raw_app_meta_data", "raw_user_meta_data", "has_mfa"),
		requiredColumns: [][]string{{"id"}, {"encrypted_password"}, {"email", "phone"}},
		banColumn:       "bannedUntil",
		parseRow:        parseSupabaseRow,
	}, nil
}

func parseSupabaseRow(r *row) (isUser bool) {
	r.setID(r.cells["id"])
	r.record.Email = r.lookUp("email")
	r.setPasswordHash(r.lookUp("encrypted_password"))
	r.dropIfInvalid(r.setRegistrationTime("created_at"))
	r.setAppMetadata("raw_app_meta_data")

	metadata := r.setAttributes("raw_user_meta_data")
	r.setDisplayName(metadata.lookUp("display_name", "full_name", "name"), metadata.lookUp("first_name"), metadata.lookUp("last_name"))
	r.setProfileField(store.AvatarURLField, metadata.lookUp("avatar_url", "picture"))
	r.setProfileField(store.LocaleField, metadata.lookUp("locale"))
	phone := r.lookUp("phone")
	if getText(phone) != "" {
		*phone = "+" + strings.TrimPrefix(*phone, "+") // Supabase stores E.164 without its plus sign.
	}
	r.setProfileField(phoneField, phone)
	r.setSecondFactor(hasItems(r.cells["has_mfa"]))
	return true
}
