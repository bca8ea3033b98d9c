package accountfile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/totp"
)

// totpSecretColumn has an unencrypted secret. Every layout has it, so that a query can add it to a source's table.
const totpSecretColumn = "totpSecret"

const (
	// minSeedBytes is below the 16 of RFC 4226, because many systems have issued secrets of 16 Base32 characters.
	minSeedBytes = 10
	maxSeedBytes = 128
)

var (
	errSeedEncoding   = errors.New("the secret is not Base32")
	errSeedLength     = fmt.Errorf("the secret must have %d to %d bytes", minSeedBytes, maxSeedBytes)
	errTOTPParameters = errors.New("only TOTP with SHA-1, 6 digits and a period of 30 seconds is supported")
)

// setTOTPFromColumn sets the record's seed from totpSecretColumn, unless it has one.
func (r *row) setTOTPFromColumn() error {
	cell, ok := r.cells[totpSecretColumn]
	if ok && r.record.TOTP == nil {
		r.record.TOTP = &account.TOTPRecord{}
	}
	if cell == "" {
		return nil
	}
	if err := r.setTOTPSeed(parseTOTPSecret(cell)); err != nil {
		return fmt.Errorf("%s: %w", totpSecretColumn, err)
	}
	return nil
}

// setTOTPSeed takes the results of a function that parses a seed, and sets the record's seed if it is valid and the first.
func (r *row) setTOTPSeed(seed []byte, err error) error {
	switch {
	case err != nil:
		return err
	case len(seed) < minSeedBytes || len(seed) > maxSeedBytes:
		return errSeedLength
	case r.hasTOTPSeed():
		return errors.New("an account has only one TOTP secret")
	}
	r.record.TOTP = &account.TOTPRecord{PlainSeed: seed}
	return nil
}

func (r *row) hasTOTPSeed() bool { return r.record.TOTP != nil && r.record.TOTP.PlainSeed != nil }

// parseTOTPSecret parses Base32, or an otpauth:// URI.
func parseTOTPSecret(text string) ([]byte, error) {
	uri, err := url.Parse(text)
	if err != nil || uri.Scheme != "otpauth" {
		return decodeBase32Seed(text)
	}
	// ParseQuery's error would quote the secret.
	query, err := url.ParseQuery(uri.RawQuery)
	if err != nil {
		return nil, errors.New("the query of the otpauth URI is malformed")
	}
	if !strings.EqualFold(uri.Host, "totp") || !strings.EqualFold(cmp.Or(query.Get("algorithm"), "SHA1"), "SHA1") ||
		cmp.Or(query.Get("digits"), "6") != "6" || cmp.Or(query.Get("period"), "30") != "30" {
		return nil, errTOTPParameters
	}
	return decodeBase32Seed(query.Get("secret"))
}

// decodeBase32Seed ignores case, spaces and padding.
func decodeBase32Seed(text string) ([]byte, error) {
	text = strings.TrimRight(strings.ToUpper(strings.Join(strings.Fields(text), "")), "=")
	seed, err := totp.SeedEncoding.DecodeString(text)
	// Without padding, the decoder drops a last group of an impossible length.
	if err != nil || totp.SeedEncoding.EncodedLen(len(seed)) != len(text) {
		return nil, errSeedEncoding
	}
	return seed, nil
}
