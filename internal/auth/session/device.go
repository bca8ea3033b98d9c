package session

import (
	"strings"
	"unicode"

	"github.com/mileusna/useragent"
)

// maxUserAgentBytes bounds the cost of parsing. Real User-Agent headers are shorter.
const maxUserAgentBytes = 512

// FormatDevice reduces a User-Agent header to a printable label such as "Chrome on macOS".
func FormatDevice(userAgent string) string {
	agent := useragent.Parse(userAgent[:min(len(userAgent), maxUserAgentBytes)])
	label := agent.Name
	if agent.OS != "" && agent.OS != agent.Name {
		label = strings.TrimPrefix(label+" on "+agent.OS, " on ")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, label)
}
