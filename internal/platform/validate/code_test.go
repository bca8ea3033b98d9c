package validate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNormalizeCode_RemovesWhitespaceAndFoldsWidth(t *testing.T) {
	for _, text := range []string{"012345", " 012 345\r\n", "012\u00a0345", "０１２\u3000３４５"} {
		code, err := NormalizeCode("code", text)
		assert.NoError(t, err)
		assert.Equal(t, "012345", code, "%q", text)
	}
}

func TestNormalizeCode_RejectsBlankOrLongText(t *testing.T) {
	for _, text := range []string{"", " \u3000", strings.Repeat("1", maxCodeBytes+1)} {
		_, err := NormalizeCode("code", text)
		assert.Error(t, err, "%q", text)
	}
}
