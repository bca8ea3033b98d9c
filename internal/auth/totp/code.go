package totp

import (
	"encoding/base32"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp/hotp"

	"github.com/foyer/foyer/internal/platform/validate"
)

// The parameters are the defaults of every authenticator app: HMAC-SHA-1, 6 digits and 30 seconds.
const (
	codeLength  = 6
	stepSeconds = 30
	// maxSkewSteps is how far the step of a code can be from the server's, in each direction.
	maxSkewSteps = 1
	seedSize     = 20
)

// codeField is the input field of a code, in every mutation.
const codeField = "code"

// normalizeCode returns a TOTP code or a recovery code in uppercase ASCII, without its separators.
func normalizeCode(text string) (string, error) {
	code, err := validate.NormalizeCode(codeField, text)
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Dash, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, code), err
}

// SeedEncoding is the text encoding of a seed that authenticator apps accept.
var SeedEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

func encodeSeed(seed []byte) string {
	return SeedEncoding.EncodeToString(seed)
}

// matchStep returns the time step at which seed generates code, if it is after lastStep and within maxSkewSteps of now.
// Of two steps with the same code it returns the later, so that recording it consumes both. Each comparison takes constant time.
func matchStep(seed []byte, code string, now time.Time, lastStep int64) (matchedStep int64, isMatch bool) {
	currentStep := now.Unix() / stepSeconds
	for step := max(currentStep-maxSkewSteps, lastStep+1); step <= currentStep+maxSkewSteps; step++ {
		if hotp.Validate(code, uint64(step), encodeSeed(seed)) {
			matchedStep, isMatch = step, true
		}
	}
	return matchedStep, isMatch
}
