package mail

import (
	"fmt"
	netmail "net/mail"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// ParseAddress parses one address with an optional display name, and applies EncodeAddress to it.
func ParseAddress(text string) (*netmail.Address, error) {
	parsed, err := netmail.ParseAddress(text)
	if err == nil {
		parsed.Address, err = EncodeAddress(parsed.Address)
	}
	return parsed, err
}

// EncodeAddress returns address with its domain in ASCII (punycode) and without a trailing
// dot, as SMTP requires. The local part has no ASCII encoding and is unchanged.
func EncodeAddress(address string) (string, error) {
	localPart, domain, _ := strings.CutLast(address, "@")
	if IsASCII(domain) {
		return strings.TrimSuffix(address, "."), nil
	}
	encoded, err := idna.Lookup.ToASCII(domain)
	if err != nil {
		return "", fmt.Errorf("encode domain %q: %w", domain, err)
	}
	return localPart + "@" + strings.TrimSuffix(encoded, "."), nil
}

func getDomain(address string) string {
	_, domain, _ := strings.CutLast(address, "@")
	return domain
}

// IsASCII reports whether text can be sent without SMTPUTF8.
func IsASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
