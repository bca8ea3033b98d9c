package account

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/text/language"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/store"
)

// ProfileValues maps the names of ProfileFields to values. An empty value means that the field is not set.
type ProfileValues = store.ProfileValues

// ProfileField is a field of an account that its user can edit.
type ProfileField struct {
	// Name is the field's name in the schema, in the user's Redis hash, and in account files.
	Name string
	Type ProfileFieldType
	// parse validates a trimmed, non-empty value and returns its stored form. If it is nil, any value is valid.
	parse func(name, value string) (string, error)
}

// ProfileFieldType selects the representation of a field in account files.
type ProfileFieldType int

// The values of ProfileFieldType.
const (
	TextField ProfileFieldType = iota
	BoolField                  // see EncodeBool
	JSONField                  // a JSON object in its compact encoding
)

// ProfileFields declares every profile field. Validation, storage, import and export
// are derived from it. The order is that of the columns of an export, and
// import baselines store each field's index, so only append to it.
var ProfileFields = []ProfileField{
	{store.DisplayNameField, TextField, newLineParser(64)},
	{store.AvatarURLField, TextField, parseHTTPSURL},
	{"phone", TextField, parsePhone},
	{store.LocaleField, TextField, parseLocale},
	{store.AppearOfflineField, BoolField, nil},
	{"attributes", JSONField, parseJSONObject},
}

// EncodeBool returns the value of a BoolField.
func EncodeBool(isSet bool) string { return store.EncodeBool(isSet) }

// UpdateProfile sets the fields in values for the user of currentSession, and returns the updated user.
func (s *Service) UpdateProfile(ctx context.Context, currentSession session.Ref, values ProfileValues) (*User, error) {
	values, err := normalizeProfile(values)
	if err != nil {
		return nil, err
	}
	if err := s.checkProfileRateLimits(ctx, currentSession, values); err != nil {
		return nil, err
	}
	return s.updateUser(ctx, event.ProfileUpdated, currentSession, store.UserUpdate{Profile: values})
}

// checkProfileRateLimits bounds the events that a user can add to the feed, and the presence events that they can send
// to friends by toggling appearOffline. Only becoming visible counts, so that a user can always appear offline.
func (s *Service) checkProfileRateLimits(ctx context.Context, currentSession session.Ref, values ProfileValues) error {
	user, err := s.GetBySession(ctx, currentSession)
	if err != nil {
		return err
	}
	var attempts []ratelimit.Attempt
	appearOffline, setsAppearOffline := values[store.AppearOfflineField]
	if setsAppearOffline && appearOffline == "" && user.Profile[store.AppearOfflineField] != "" {
		attempts = append(attempts, ratelimit.Visibility.ForKey(user.ID))
	}
	if onlyHides := len(values) == 1 && appearOffline != ""; !onlyHides {
		attempts = append(attempts, ratelimit.AccountChange.ForKey("profile "+user.ID))
	}
	return s.deps.Limiter.Consume(ctx, attempts...)
}

// ValidateProfile returns an error if a value is invalid for its field.
func ValidateProfile(values ProfileValues) error {
	_, err := normalizeProfile(values)
	return err
}

// normalizeProfile returns the stored form of the ProfileFields in values. A blank value becomes empty.
func normalizeProfile(values ProfileValues) (normalized ProfileValues, err error) {
	normalized = ProfileValues{}
	for _, field := range ProfileFields {
		value, isGiven := values[field.Name]
		if !isGiven {
			continue
		}
		if value = strings.TrimSpace(value); value != "" && field.parse != nil {
			if value, err = field.parse(field.Name, value); err != nil {
				return nil, err
			}
		}
		normalized[field.Name] = value
	}
	return normalized, nil
}

func newLineParser(maxLength int) func(name, value string) (string, error) {
	return func(name, value string) (string, error) { return value, validate.SingleLine(name, value, maxLength) }
}

func parseJSONObject(name, value string) (string, error) {
	return value, validate.JSONSize(name, value)
}

func parseHTTPSURL(name, value string) (string, error) {
	const maxURLBytes = 2048
	if err := validate.ByteLength(name, value, maxURLBytes); err != nil {
		return "", err
	}
	parsed, err := url.Parse(value)
	if err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(value, ` "<>`) {
		return "", apierror.InvalidField(name, "must be an https URL")
	}
	return value, nil
}

var phonePattern = regexp.MustCompile(`^[0-9+\-(). ]{1,32}$`)

func parsePhone(name, value string) (string, error) {
	if !phonePattern.MatchString(value) || !strings.ContainsAny(value, "0123456789") {
		return "", apierror.InvalidField(name, "must be up to 32 digits, spaces and +-().")
	}
	return value, nil
}

func parseLocale(name, value string) (string, error) {
	const maxLocaleBytes = 35
	value = strings.ReplaceAll(value, "_", "-") // Android and iOS use the form zh_CN.
	if len(value) <= maxLocaleBytes {
		if _, err := language.Parse(value); err == nil {
			return value, nil
		}
	}
	return "", apierror.InvalidField(name, "must be a BCP 47 tag such as en or zh-CN")
}

// parsePreferredLocale returns the highest-priority tag of an Accept-Language header, or "".
func parsePreferredLocale(header string) string {
	const maxHeaderBytes = 256
	if len(header) > maxHeaderBytes {
		return ""
	}
	tags, _, _ := language.ParseAcceptLanguage(header)
	if len(tags) == 0 || tags[0].String() == "mul" { // The wildcard * parses as "mul".
		return ""
	}
	locale, _ := parseLocale(store.LocaleField, tags[0].String())
	return locale
}
