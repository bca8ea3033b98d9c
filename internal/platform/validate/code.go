package validate

import (
	"strings"

	"golang.org/x/text/width"
)

// maxCodeBytes limits a one-time code before its normalization.
const maxCodeBytes = 256

// NormalizeCode returns a one-time code without whitespace, and with full-width characters converted to ASCII.
// It rejects text that is blank or longer than maxCodeBytes.
func NormalizeCode(field, text string) (string, error) {
	if err := ByteLength(field, text, maxCodeBytes); err != nil {
		return "", err
	}
	return strings.Join(strings.Fields(width.Fold.String(text)), ""), Required(field, text)
}
