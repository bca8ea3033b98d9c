package totp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/url"
	"strings"

	"github.com/boombuler/barcode"
	"github.com/boombuler/barcode/qr"
)

// The dimensions of a QR code, in pixels. A scanner needs a blank margin of four modules.
const (
	qrModuleSize = 5
	qrMargin     = 4 * qrModuleSize
)

// formatURI returns an otpauth URI. Package totp of pquerna/otp is not used, because it does not escape "&" in issuer.
func formatURI(issuer, accountName, encodedSeed string) string {
	label := escapeComponent(accountName)
	// Apps split the decoded label at its first colon, so an issuer that contains one is only in the parameter.
	if !strings.Contains(issuer, ":") {
		label = escapeComponent(issuer) + ":" + label
	}
	return "otpauth://totp/" + label + "?secret=" + encodedSeed + "&issuer=" + escapeComponent(issuer)
}

// escapeComponent percent-encodes every reserved character. Some apps do not decode "+" as a space.
func escapeComponent(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

// renderQRCode returns the data URL of a PNG image that encodes text.
func renderQRCode(text string) (string, error) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return "", fmt.Errorf("encode %d bytes as a QR code: %w", len(text), err)
	}
	size := code.Bounds().Dx() * qrModuleSize
	if code, err = barcode.Scale(code, size, size); err != nil {
		return "", err
	}
	canvas := image.NewPaletted(image.Rect(0, 0, size+2*qrMargin, size+2*qrMargin), color.Palette{color.White, color.Black})
	draw.Draw(canvas, canvas.Bounds().Inset(qrMargin), code, image.Point{}, draw.Src)
	var file bytes.Buffer
	err = png.Encode(&file, canvas)
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()), err
}
