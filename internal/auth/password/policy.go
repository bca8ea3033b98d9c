package password

import (
	_ "embed" // for the list of common passwords
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

//go:generate go run gen_common.go

// The length limits of a new password, in runes of its NFC form.
const (
	MinLength = 8
	MaxLength = 256
)

// The errors that Validate returns. Their messages are written for end users.
var (
	ErrLength   = fmt.Errorf("password must have %d to %d characters", MinLength, MaxLength)
	ErrCommon   = errors.New("password is too common; choose one that is harder to guess")
	ErrPersonal = errors.New("password must not be your name or email address")
)

//go:embed common.txt
var commonPasswordsText string

// loadCommonPasswords returns the blocklist, sorted and in lower case.
var loadCommonPasswords = sync.OnceValue(func() []string { return strings.Fields(commonPasswordsText) })

// Validate checks a new password against the policy. It returns nil, [ErrLength], [ErrCommon] or
// [ErrPersonal]. identifiers are the user's names and email addresses.
func Validate(password string, identifiers ...string) error {
	if length := utf8.RuneCountInString(norm.NFC.String(password)); length < MinLength || length > MaxLength {
		return ErrLength
	}
	isShortWithoutPadding := utf8.RuneCountInString(strings.TrimSpace(password)) < MinLength
	password = normalizeText(password)
	if isShortWithoutPadding || isCommon(password) {
		return ErrCommon
	}
	for _, identifier := range identifiers {
		identifier = normalizeText(identifier)
		localPart, _, _ := strings.Cut(identifier, "@")
		if isDerivedFrom(password, identifier) || isDerivedFrom(password, localPart) {
			return ErrPersonal
		}
	}
	if isPredictable(password) {
		return ErrCommon
	}
	return nil
}

func isCommon(password string) bool {
	_, found := slices.BinarySearch(loadCommonPasswords(), password)
	return found
}

// normalizeText removes the variations that a guessing attack tries first: case, width and whitespace.
func normalizeText(s string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(s))), "")
}

// isDerivedFrom reports whether password consists of identifier and fewer than MinLength other
// characters, none of them a letter.
func isDerivedFrom(password, identifier string) bool {
	if identifier == "" || !strings.Contains(password, identifier) {
		return false
	}
	rest := strings.ReplaceAll(password, identifier, "")
	return utf8.RuneCountInString(rest) < MinLength && !strings.ContainsFunc(rest, unicode.IsLetter)
}
