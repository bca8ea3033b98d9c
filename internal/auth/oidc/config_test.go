package oidc

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const validEntry = `{"name": "corp", "issuer": "https://id.test/", "clientId": "web", "clientSecret": "hunter2"}`

func isLocalhost(host string) bool { return host == "localhost" }

func TestParseProviders_AcceptsBOMAndOptionalKeys(t *testing.T) {
	file := "\uFEFF[\r\n" + validEntry + `, {"name": "dev", "displayName": " Dev ", "issuer": "http://localhost:9000", "clientId": "a", "audiences": ["b"]}]` + "\r\n"
	providers, err := ParseProviders([]byte(file), isLocalhost)
	require.NoError(t, err)
	assert.Equal(t, []ProviderConfig{
		{Name: "corp", DisplayName: "corp", Issuer: "https://id.test/", ClientID: "web", ClientSecret: "hunter2"},
		{Name: "dev", DisplayName: "Dev", Issuer: "http://localhost:9000", ClientID: "a", Audiences: []string{"b"}},
	}, providers)
}

func TestParseProviders_NamesEntryAndField(t *testing.T) {
	edit := func(old, replacement string) string {
		return "[" + strings.Replace(validEntry, old, replacement, 1) + "]"
	}
	for file, expectedPrefix := range map[string]string{
		"":                                      "line 1 is not valid JSON",
		"[\n" + validEntry + ",\n]":             "line 2 is not valid JSON",
		edit(`"clientId"`, `"name"`):            "line 1 is not valid JSON",
		"null":                                  "must be a JSON array",
		validEntry:                              "must be a JSON array",
		"[" + strings.Repeat("{},", 20) + "{}]": "must have at most 20 providers, not 21",
		`["corp"]`:                              "entry 1: must be an object",
		edit("corp", "a/b"):                     "entry 1: name must be",
		edit("clientSecret", "client_secret"):   `entry 1 (corp): unknown key "client_secret"`,
		edit(`"hunter2"`, `["hunter2"]`):        "entry 1 (corp): clientSecret must be a string",
		edit("hunter2", "hunter2 "):             "entry 1 (corp): clientSecret must not start or end",
		edit(`"web"`, "null"):                   "entry 1 (corp): clientId is required",
		edit("}", `, "audiences": "app"}`):      "entry 1 (corp): audiences must be an array of strings",
		edit("}", `, "audiences": [1]}`):        "entry 1 (corp): audiences must be an array of strings",
		edit("}", `, "audiences": [""]}`):       "entry 1 (corp): audiences must not",
		edit("}", `, "displayName": "a\nb"}`):   "entry 1 (corp): displayName must not",
		edit("https:", "http:"):                 "entry 1 (corp): issuer must be an https URL",
		edit("https://", ""):                    "entry 1 (corp): issuer must be an https URL",
		edit("test/", "test/?a"):                "entry 1 (corp): issuer must be an https URL",
		edit("test/", "test"+discoveryPath):     "entry 1 (corp): issuer must not include",
		edit("}", "},"+validEntry):              "entry 2 (corp): name is also that of entry 1",
		edit("}", "},"+strings.Replace(validEntry, "corp", "other", 1)): "entry 2 (other): issuer is also that of entry 1",
	} {
		_, err := ParseProviders([]byte(file), isLocalhost)
		if assert.Error(t, err, file) {
			assert.True(t, strings.HasPrefix(err.Error(), expectedPrefix), "%s: %s", file, err)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzParseProviders_RoundTrips(f *testing.F) {
	f.Add([]byte("[" + validEntry + "]"))
	f.Fuzz(func(t *testing.T, file []byte) {
		providers, err := ParseProviders(file, isLocalhost)
		if err != nil {
			return
		}
		encoded, err := json.Marshal(providers, json.FormatNilSliceAsNull(true))
		require.NoError(t, err)
		parsed, err := ParseProviders(encoded, isLocalhost)
		require.NoError(t, err)
		assert.Equal(t, providers, parsed)
	})
}
