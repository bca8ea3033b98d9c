package account

import (
	"cmp"
	"net/mail"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/cases"
	"golang.org/x/text/secure/bidirule"
	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
)

const (
	maxUsernameLength  = 64
	maxLoginNameLength = 255
	maxEmailBytes      = 254
)

// usernameProfile is RFC 8265's UsernameCasePreserved without the bidi rule. That rule
// is meant for right-to-left names, but x/text would also apply it to names such as 小明_.
var usernameProfile = precis.NewIdentifier(precis.FoldWidth, precis.Norm(norm.NFC))

// parseUsername validates a username, and returns its stored form and its key in the unique index.
func parseUsername(field, text string) (username, key string, err error) {
	text = strings.TrimSpace(text)
	if err := cmp.Or(validate.Required(field, text), validate.Length(field, text, maxUsernameLength)); err != nil {
		return "", "", err
	}
	username, err = usernameProfile.String(text)
	switch {
	case err != nil:
		return "", "", apierror.InvalidField(field, "must be letters, digits and ASCII punctuation, without spaces")
	case bidirule.DirectionString(username) == bidi.RightToLeft && !bidirule.ValidString(username):
		return "", "", apierror.InvalidField(field, "with right-to-left letters must start with one, and must not contain left-to-right letters")
	case strings.Contains(username, "@"):
		return "", "", apierror.InvalidField(field, "must not contain @")
	case !strings.ContainsFunc(username, func(r rune) bool { return !unicode.IsDigit(r) }):
		return "", "", apierror.InvalidField(field, "must not be all digits")
	}
	return username, foldCase(username), nil
}

// CanonicalizeUsername returns the key of a username in the unique index, or "" if it is invalid.
func CanonicalizeUsername(text string) string {
	_, key, _ := parseUsername("username", text)
	return key
}

// loginName is a private login name: a username of an imported account that cannot be its public one.
// It is stored under foldedKey if it has one that is free, and otherwise under exactKey.
type loginName struct {
	text      string
	exactKey  string // case-sensitive
	foldedKey string // case-insensitive; "" for a valid username, whose other spellings belong to its public owner
}

// The prefixes of a loginName's keys, which share one index.
const (
	exactKeyPrefix  = "="
	foldedKeyPrefix = "~"
)

func parseLoginName(field, text string) (loginName, error) {
	text = strings.TrimSpace(text)
	if err := cmp.Or(validate.Required(field, text), validate.SingleLine(field, text, maxLoginNameLength)); err != nil {
		return loginName{}, err
	}
	text = norm.NFC.String(text)
	narrowText := norm.NFC.String(width.Fold.String(text))
	name := loginName{text: text, exactKey: exactKeyPrefix + narrowText}
	if CanonicalizeUsername(text) == "" {
		name.foldedKey = foldedKeyPrefix + foldCase(narrowText)
	}
	return name, nil
}

// parseEmail validates an email, and returns its stored form and its key in the unique index.
// Full-width characters and ideographic full stops in the domain become ASCII.
func parseEmail(field, text string) (email, key string, err error) {
	localPart, domain, hasDomain := strings.Cut(strings.TrimSpace(text), "@")
	if hasDomain {
		text = localPart + "@" + strings.ReplaceAll(width.Fold.String(domain), "。", ".")
	}
	if key, err = parseEmailKey(field, text); err != nil {
		return "", "", err
	}
	return norm.NFC.String(strings.TrimSpace(text)), key, nil
}

// parseEmailKey returns the key for looking up an address. Unlike parseEmail it accepts
// a domain that ends in an ideographic full stop, as the address of an existing account may.
func parseEmailKey(field, text string) (string, error) {
	text = strings.TrimSpace(text)
	if err := cmp.Or(validate.Required(field, text), validate.ByteLength(field, text, maxEmailBytes)); err != nil {
		return "", err
	}
	email := norm.NFC.String(text)
	parsed, err := mail.ParseAddress(email)
	localPart, domain, _ := strings.Cut(email, "@")
	domain, domainErr := idna.Lookup.ToASCII(domain) // Punycode is canonical, and distinguishes ß from ss.
	isSpaceOrNonPrintable := func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' }
	if err != nil || domainErr != nil || parsed.Address != email || strings.ContainsFunc(email, isSpaceOrNonPrintable) || !strings.Contains(domain, ".") {
		return "", apierror.InvalidField(field, "must be an address such as name@example.com")
	}
	return foldCase(localPart) + "@" + domain, nil
}

func foldCase(text string) string { return norm.NFC.String(cases.Fold().String(text)) }

// foldEmailWidth returns the key that a login also looks up for emailKey. An email may be a login name, whose
// lookup ignores width, so such spellings share a failure counter. They must then also find the same account.
func foldEmailWidth(emailKey string) string { return foldCase(width.Fold.String(emailKey)) }

// LoginIdentifier is an email or a username, as typed by a user. Exactly one field is set.
type LoginIdentifier struct {
	Email    string
	Username string
}

// parseKeys returns i as a login name and as an email key. Each is zero if i is not valid as one.
func (i LoginIdentifier) parseKeys() (name loginName, emailKey string) {
	name, _ = parseLoginName("username", cmp.Or(i.Email, i.Username))
	emailKey, _ = parseEmailKey("email", i.Email)
	return name, emailKey
}

// getLockoutKey returns the name under which failed logins with i are counted. It is the same for all spellings that find an account.
func (i LoginIdentifier) getLockoutKey() string {
	name, emailKey := i.parseKeys()
	return cmp.Or(foldEmailWidth(emailKey), CanonicalizeUsername(i.Username), name.foldedKey, CanonicalizeUsername(name.text))
}
