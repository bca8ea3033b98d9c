package console

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

const (
	flashCookie = "foyer_console_flash"
	// flashTTL is long so that the warning about a failed write outlasts the outage that caused it.
	flashTTL = time.Hour
	// maxFlashLength keeps the cookie within a browser's limit of 4 KiB. It is in characters.
	maxFlashLength = 500
)

// The kinds of flash, which are CSS classes.
const (
	successFlash = "success"
	noticeFlash  = "warning"
	errorFlash   = "danger"
)

// flash is a message for the next page. Its cookie is signed, because another origin of the same site can set cookies.
type flash struct{ Kind, Message string }

func (r *request) redirectWithFlash(location string, f flash) error {
	if f.Message != "" {
		value := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s:%.*s", f.Kind, maxFlashLength, f.Message))
		r.setCookie(flashCookie, r.signValue(flashCookie, value), flashTTL)
	}
	return r.redirect(location)
}

// takeFlash returns the message to display, if any, and deletes its cookie.
func (r *request) takeFlash() *flash {
	if r.formError != nil {
		return &flash{errorFlash, r.formError.Message}
	}
	for _, signedValue := range r.listCookieValues(flashCookie) {
		value, ok := r.verifyValue(flashCookie, signedValue)
		if !ok {
			continue
		}
		r.deleteCookie(flashCookie)
		decoded, _ := base64.RawURLEncoding.DecodeString(value) // The signature proves that it is well-formed.
		kind, message, _ := strings.Cut(string(decoded), ":")
		return &flash{kind, message}
	}
	return nil
}
