package passkey

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"
	"golang.org/x/net/publicsuffix"
)

const (
	localhost           = "localhost"
	androidOriginPrefix = "android:apk-key-hash:"
)

// Settings are the flags that determine a RelyingParty.
type Settings struct {
	ID             string   // --passkey-rp-id
	Origins        []string // --passkey-origins
	PublicURL      *url.URL // nil only in local mode
	AllowedOrigins []string
	IsLocal        bool
}

// RelyingParty is the domain that passkeys are bound to, and the origins that can use them.
type RelyingParty struct {
	ID      string
	Origins []string
	// AllowsAnyPort extends Origins to every origin that can use ID, which is then localhost or a subdomain of it.
	AllowsAnyPort bool
}

// NewRelyingParty validates settings and applies the defaults. It returns
// nil if neither passkey flag is set and no origin of the server can use passkeys.
func NewRelyingParty(settings Settings) (*RelyingParty, error) {
	party := &RelyingParty{ID: strings.ToLower(settings.ID)}
	if settings.ID == "" {
		party.ID = deriveID(settings)
	} else if err := validateID(party.ID); err != nil {
		return nil, fmt.Errorf("--passkey-rp-id: %q is not a domain such as example.com: %w", settings.ID, err)
	}
	if party.ID == "" && len(settings.Origins) > 0 {
		return nil, errors.New("--passkey-origins requires --passkey-rp-id, because --public-url has no domain name")
	}
	party.AllowsAnyPort = settings.IsLocal && isWithinDomain(party.ID, localhost)

	candidates := settings.AllowedOrigins
	if settings.PublicURL != nil {
		candidates = append([]string{settings.PublicURL.Scheme + "://" + settings.PublicURL.Host}, candidates...)
	}
	for _, text := range candidates {
		if origin, ok := party.parseWebOrigin(text); ok {
			party.Origins = append(party.Origins, origin)
		}
	}
	for _, text := range settings.Origins {
		origin, err := party.parseOrigin(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--passkey-origins: %q %w", text, err)
		}
		party.Origins = append(party.Origins, origin)
	}
	party.Origins = slices.Compact(slices.Sorted(slices.Values(party.Origins)))

	switch {
	case len(party.Origins) > 0 || party.AllowsAnyPort:
		return party, nil
	case settings.ID != "":
		return nil, fmt.Errorf("--passkey-rp-id: no origin in --public-url, --allowed-origins or --passkey-origins is https and within %q", party.ID)
	default:
		return nil, nil
	}
}

// AllowsOrigin reports whether a ceremony can run at origin, a value from a credential's client data.
func (p *RelyingParty) AllowsOrigin(origin string) bool {
	if p.AllowsAnyPort {
		if _, ok := p.parseWebOrigin(origin); ok {
			return true
		}
	}
	return slices.Contains(p.Origins, origin)
}

// deriveID returns the registrable domain of the public URL, which an app on a sibling host can use too, or "" if there is none.
// A change of the ID invalidates every passkey, so it must not depend on the allowed origins.
func deriveID(settings Settings) string {
	if settings.IsLocal {
		return localhost
	}
	domain, err := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(settings.PublicURL.Hostname()))
	if err != nil || validateID(domain) != nil {
		return ""
	}
	return domain
}

func validateID(id string) error {
	if err := protocol.ValidateRPID(id); err != nil {
		return err
	}
	if suffix, _ := publicsuffix.PublicSuffix(id); suffix == id && id != localhost {
		return errors.New("it is a public suffix")
	}
	return nil
}

// parseOrigin validates a value of --passkey-origins. Its error is a predicate of that value.
func (p *RelyingParty) parseOrigin(text string) (string, error) {
	if encodedHash, isAndroid := strings.CutPrefix(text, androidOriginPrefix); isAndroid {
		if hash, err := base64.RawURLEncoding.Strict().DecodeString(encodedHash); err != nil || len(hash) != sha256.Size {
			return "", errors.New("must end with the SHA-256 of the app's signing certificate, in base64url without padding")
		}
		return text, nil
	}
	if origin, ok := p.parseWebOrigin(text); ok {
		return origin, nil
	}
	return "", fmt.Errorf("must be %sHASH, or an https origin within %q (--passkey-rp-id) with no path or wildcard", androidOriginPrefix, p.ID)
}

// parseWebOrigin serializes text as a browser does. It reports whether text is an origin that a browser allows to use p.ID.
func (p *RelyingParty) parseWebOrigin(text string) (origin string, ok bool) {
	parsed, err := url.Parse(text)
	if err != nil || !strings.EqualFold(strings.TrimSuffix(text, "/"), parsed.Scheme+"://"+parsed.Host) {
		return "", false
	}
	host := strings.ToLower(parsed.Hostname())
	suffix, _ := publicsuffix.PublicSuffix(host)
	isSecure := parsed.Scheme == "https" || parsed.Scheme == "http" && suffix == localhost
	crossesSuffix := suffix != localhost && isWithinDomain(suffix, p.ID) // as bucket.s3.amazonaws.com would for amazonaws.com
	if !isSecure || protocol.ValidateRPID(host) != nil || !isWithinDomain(host, p.ID) || crossesSuffix {
		return "", false
	}
	origin, err = protocol.FullyQualifiedOrigin(text)
	return origin, err == nil
}

func isWithinDomain(host, domain string) bool {
	return host == domain || strings.HasSuffix(host, "."+domain)
}
