package oidc

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/foyer/foyer/internal/platform/validate"
)

// MaxProviders is the maximum number of configured providers.
const MaxProviders = 20

const (
	maxDisplayNameLength = 64
	maxIssuerBytes       = 512
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$`)

// ProviderConfig is an entry of the providers file.
type ProviderConfig struct {
	Name         string `json:"name"`
	DisplayName  string `json:"displayName"`
	Issuer       string `json:"issuer"`
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret"` // empty for a public client
	// Audiences are the client IDs of native apps, which the native flow accepts besides ClientID.
	Audiences []string `json:"audiences"`
}

// ParseProviders parses the providers file. isLoopback reports whether an issuer on a host may use http.
func ParseProviders(data []byte, isLoopback func(host string) bool) ([]ProviderConfig, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var entries []jsontext.Value
	err := json.Unmarshal(data, &entries)
	if syntaxErr, isSyntaxErr := errors.AsType[*jsontext.SyntacticError](err); isSyntaxErr {
		return nil, fmt.Errorf("line %d is not valid JSON in UTF-8: %w", 1+bytes.Count(data[:syntaxErr.ByteOffset], []byte("\n")), err)
	}
	if err != nil || entries == nil {
		return nil, errors.New("must be a JSON array with one object for each provider")
	}
	if len(entries) > MaxProviders {
		return nil, fmt.Errorf("must have at most %d providers, not %d", MaxProviders, len(entries))
	}
	providers := make([]ProviderConfig, len(entries))
	for i, entry := range entries {
		p := &providers[i]
		if err := cmp.Or(p.decode(entry), p.validate(isLoopback), p.checkUnique(providers[:i])); err != nil {
			if namePattern.MatchString(p.Name) {
				return nil, fmt.Errorf("entry %d (%s): %w", i+1, p.Name, err)
			}
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		p.DisplayName = cmp.Or(strings.TrimSpace(p.DisplayName), p.Name)
	}
	return providers, nil
}

// decode's errors quote no value, which could be the secret.
func (c *ProviderConfig) decode(entry jsontext.Value) error {
	err := json.Unmarshal(entry, c, json.RejectUnknownMembers(true))
	semanticErr, isSemanticErr := errors.AsType[*json.SemanticError](err)
	if !isSemanticErr {
		return err
	}
	switch key := semanticErr.JSONPointer.LastToken(); {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown key %q: the keys are name, displayName, issuer, clientId, clientSecret and audiences", key)
	case key == "":
		return errors.New("must be an object")
	case jsontext.Pointer("/audiences").Contains(semanticErr.JSONPointer):
		return errors.New("audiences must be an array of strings")
	default:
		return fmt.Errorf("%s must be a string", key)
	}
}

func (c *ProviderConfig) validate(isLoopback func(host string) bool) error {
	isMalformedID := func(id string) bool { return id == "" || strings.TrimSpace(id) != id }
	issuer, issuerErr := url.Parse(c.Issuer)
	switch {
	case !namePattern.MatchString(c.Name):
		return errors.New("name must be 1 to 32 letters, digits, - and _, starting with a letter or digit")
	case issuerErr != nil, issuer.Hostname() == "", issuer.User != nil, strings.ContainsAny(c.Issuer, "?#"), strings.ContainsFunc(c.Issuer, unicode.IsSpace),
		!strings.HasPrefix(c.Issuer, "https://") && (!strings.HasPrefix(c.Issuer, "http://") || !isLoopback(issuer.Hostname())):
		return errors.New("issuer must be an https URL without a query, such as https://accounts.google.com; only a loopback host may use http")
	case strings.Contains(issuer.Path, discoveryPath):
		return fmt.Errorf("issuer must not include %s", discoveryPath)
	case isMalformedID(c.ClientID):
		return errors.New("clientId is required, and must not start or end with whitespace")
	case c.ClientSecret != strings.TrimSpace(c.ClientSecret):
		return errors.New("clientSecret must not start or end with whitespace")
	case slices.ContainsFunc(c.Audiences, isMalformedID):
		return errors.New("audiences must not have a value that is empty, or starts or ends with whitespace")
	}
	return cmp.Or(validate.ByteLength("issuer", c.Issuer, maxIssuerBytes), validate.SingleLine("displayName", c.DisplayName, maxDisplayNameLength))
}

func (c *ProviderConfig) checkUnique(earlier []ProviderConfig) error {
	for i, other := range earlier {
		switch {
		case other.Name == c.Name:
			return fmt.Errorf("name is also that of entry %d", i+1)
		case other.Issuer == c.Issuer:
			return fmt.Errorf("issuer is also that of entry %d: list an issuer's other client IDs in audiences", i+1)
		}
	}
	return nil
}
