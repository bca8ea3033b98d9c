package totp

import (
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"net/url"
	"strings"
	"testing"

	"github.com/boombuler/barcode/qr"
	"github.com/pquerna/otp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFormatURI_PreservesIssuerAndAccountName(t *testing.T) {
	for _, issuer := range []string{"Foyer", "云笔记", "Notes: Pro", "R&D + Co/100%?#"} {
		for _, accountName := range []string{"ann+totp@example.com", "张三", "a b/c?d#e%20"} {
			uri := formatURI(issuer, accountName, "JBSWY3DP")
			assert.Regexp(t, `^otpauth://totp/[\w.%:~-]+\?[\w.%=&~-]+$`, uri)
			key, err := otp.NewKeyFromURL(uri)
			require.NoError(t, err)
			assert.Equal(t, []string{issuer, accountName, "JBSWY3DP"}, []string{key.Issuer(), key.AccountName(), key.Secret()})
		}
	}
	uri, err := url.Parse(formatURI("Foyer", "a:b", "JBSWY3DP"))
	require.NoError(t, err)
	assert.Equal(t, "/Foyer:a%3Ab", uri.EscapedPath())
}

func TestRenderQRCode_DrawsEachModuleInsideMargin(t *testing.T) {
	uri := formatURI("云笔记", strings.Repeat("张", 80)+"@example.com", encodeSeed(make([]byte, seedSize)))
	dataURL, err := renderQRCode(uri)
	require.NoError(t, err)
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimPrefix(dataURL, "data:image/png;base64,"))))
	require.NoError(t, err)
	modules, err := qr.Encode(uri, qr.M, qr.Auto)
	require.NoError(t, err)

	const marginModules = 4
	moduleCount := modules.Bounds().Dx() + 2*marginModules
	require.Equal(t, image.Pt(moduleCount, moduleCount).Mul(qrModuleSize), picture.Bounds().Size())
	for i := range moduleCount * moduleCount {
		x, y := i%moduleCount, i/moduleCount
		var expected color.Color = color.White
		if module := image.Pt(x-marginModules, y-marginModules); module.In(modules.Bounds()) {
			expected = modules.At(module.X, module.Y)
		}
		if color.GrayModel.Convert(expected) != color.GrayModel.Convert(picture.At(x*qrModuleSize, y*qrModuleSize)) {
			t.Fatalf("module (%d, %d) has the wrong color", x, y)
		}
	}
}
