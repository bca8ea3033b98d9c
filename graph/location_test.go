package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestLocate_ResolvesClientAndSessionIPs(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--geo-db="+foyertest.WriteGeoIPDatabase(t), trustLoopbackFlag)
	const locateQuery = `query ($ip: String) { locate(ip: $ip, language: "zh-CN") { countryCode city } }`
	for ip, expected := range map[string]string{
		"81.2.69.142":        `{"countryCode":"GB","city":"London"}`,
		"::ffff:81.2.69.142": `{"countryCode":"GB","city":"London"}`,
		"175.16.199.1":       `{"countryCode":"CN","city":"长春"}`,
		"2001:218::1":        `{"countryCode":"JP","city":null}`,
		"10.0.0.1":           `null`,
	} {
		assert.Equal(t, expected, server.Anonymous().WithClientIP(ip).MustExecute(locateQuery, nil).Get("locate").Raw, ip)
		assert.Equal(t, expected, server.Admin().MustExecute(locateQuery, foyertest.Vars{"ip": ip}).Get("locate").Raw, ip)
	}
	assert.Equal(t, "FORBIDDEN", server.Anonymous().Execute(locateQuery, foyertest.Vars{"ip": "81.2.69.142"}).ErrorCode())
	assert.Equal(t, "BAD_USER_INPUT", server.Admin().Execute(locateQuery, foyertest.Vars{"ip": "example.com"}).ErrorCode())

	ann := server.SignUp("ann").WithClientIP("175.16.199.1").MustLogin("ann")
	assert.Equal(t, "Changchun", ann.MustExecute(`{ me { sessions { current place { city } } } }`, nil).Get("me.sessions.#(current==true).place.city").Str)
}

func TestLocate_IsUnavailableWithoutDatabase(t *testing.T) {
	t.Parallel()
	ann := startServer(t).SignUp("ann")
	response := ann.Execute(`{ locate { city } }`, nil)
	assert.Equal(t, "UNAVAILABLE", response.ErrorCode())
	assert.Contains(t, response.Body, "--geo-db")
	assert.Equal(t, `[{"place":null}]`, ann.MustExecute(`{ me { sessions { place { city } } } }`, nil).Get("me.sessions").Raw)
}
