package cli

import (
	"strings"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/auth/passkey"
)

// passkeyFlags configure the WebAuthn relying party.
type passkeyFlags struct {
	PasskeyRPID    string   `name:"passkey-rp-id" placeholder:"DOMAIN" help:"The domain that passkeys are bound to. Changing it invalidates them. Default: the registrable domain of the public URL, or localhost in local mode."`
	PasskeyOrigins []string `placeholder:"ORIGIN" help:"Origins that may use passkeys, besides the public URL and the allowed origins: https origins, or android:apk-key-hash:HASH."`
}

// parse returns nil if passkeys are unavailable.
func (f passkeyFlags) parse(httpConfig app.HTTPConfig) (*passkey.RelyingParty, error) {
	return passkey.NewRelyingParty(passkey.Settings{
		ID: f.PasskeyRPID, Origins: f.PasskeyOrigins,
		PublicURL: httpConfig.PublicURL, AllowedOrigins: httpConfig.AllowedOrigins, IsLocal: httpConfig.IsLocal,
	})
}

// describePasskeys returns the banner's text, which shows the result of the defaults.
func describePasskeys(party *passkey.RelyingParty) string {
	switch {
	case party == nil:
		return "off; they require an https origin with a domain name (--passkey-rp-id)"
	case party.AllowsAnyPort:
		return "for " + party.ID + ", on any port; open the app by that name, not by an IP address"
	default:
		return "for " + party.ID + ", from " + strings.Join(party.Origins, ", ")
	}
}
