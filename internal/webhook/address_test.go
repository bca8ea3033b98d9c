package webhook

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The rules are tested as functions. No address in this file is dialed, except that of a test server.

func TestCheckAddress_AppliesRulesToEveryNotation(t *testing.T) {
	for _, test := range []struct {
		addrs                   string
		allowsHTTP, allowsHTTPS bool
	}{
		{"127.0.0.1 127.8.9.10 ::1 ::ffff:127.0.0.1", true, true},
		{"192.0.2.1 10.0.0.5 172.16.0.1 192.168.1.1 2001:db8::1 fd12::1 64:ff9b::192.0.2.1 64:ff9b::127.0.0.1", false, true},
		{"169.254.169.254 169.254.0.1 ::ffff:169.254.169.254 64:ff9b::169.254.169.254 fe80::1 fe80::1%eth0", false, false},
		{"fd00:ec2::254 fd00:ec2::254%eth0 fd20:ce::254 100.100.100.200 0.0.0.0 :: 224.0.0.1 ff02::1 255.255.255.255", false, false},
	} {
		for text := range strings.FieldsSeq(test.addrs) {
			assert.Equal(t, test.allowsHTTP, checkAddress("http", netip.MustParseAddr(text)) == nil, "http %s", text)
			assert.Equal(t, test.allowsHTTPS, checkAddress("https", netip.MustParseAddr(text)) == nil, "https %s", text)
		}
	}
}

func TestValidateURL_RequiresHTTPSExceptOnLoopback(t *testing.T) {
	for _, url := range []string{"https://app.example/hooks?a=b", "HTTPS://app.example:8443", "https://10.0.0.5/", "http://localhost:3000/", "http://127.0.0.1/", "http://[::1]:3000"} {
		assert.NoError(t, validateURL(url), url)
	}
	for _, url := range []string{
		"", "app.example", "ftp://app.example", "https://", "https://:443", "https://app.example:0", "https://app.example:65536", "https://a b/",
		"http://app.example", "http://10.0.0.5", "http://localhost.app.example", "http://localhost@app.example", "https://user:password@app.example",
		"https://169.254.169.254/", "https://[fe80::1%25eth0]/", "https://app.example/\r\nX: y", "https://app.example/" + strings.Repeat("a", maxURLBytes),
	} {
		assert.Error(t, validateURL(url), url)
	}
}

func TestNewClient_ChecksResolvedAddressBeforeConnecting(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") }))
	defer server.Close()
	errRejected := errors.New("rejected")
	client := newClient(func(addr netip.Addr) error {
		assert.True(t, addr.IsLoopback())
		return errRejected
	})
	_, err := client.Get(strings.Replace(server.URL, "127.0.0.1", "localhost", 1)) //nolint:bodyclose // There is no response.
	require.ErrorIs(t, err, errRejected)
}
