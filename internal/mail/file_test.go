package mail

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/mailtest"
)

func TestFileTransport_WritesUnencodedMessage(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mail")
	m := resetMessage
	m.Locale = "zh-CN"
	require.NoError(t, FileTransport(dir).Send(t.Context(), testSender, m))

	files, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	assert.Equal(t, ".eml", filepath.Ext(files[0]))
	raw, err := os.ReadFile(files[0])
	require.NoError(t, err)
	assert.Contains(t, string(raw), m.Link)
	actual, err := mailtest.Parse(bytes.NewReader(raw))
	require.NoError(t, err)
	assert.Equal(t, "重置你的 云笔记 密码", actual.Subject)
	assert.Contains(t, actual.HTML, `lang="zh-Hans"`)
}
