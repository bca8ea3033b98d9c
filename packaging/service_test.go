// Package packaging tests the files that the Debian package installs.
package packaging

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestService_RestartsWithoutStartLimit(t *testing.T) {
	unit, err := os.ReadFile("foyer.service")
	require.NoError(t, err)
	// systemd ignores each of these settings in the other section.
	unitSection, serviceSection, _ := strings.Cut(string(unit), "[Service]")
	assert.Regexp(t, `(?m)^StartLimitIntervalSec=0$`, unitSection)
	assert.Regexp(t, `(?m)^Restart=on-failure$`, serviceSection)
	assert.Regexp(t, `(?m)^RestartSec=[1-9]`, serviceSection, "RestartSec must be at least 1 s; the default is 100 ms")
}
