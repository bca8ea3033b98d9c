package httpapi

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

var forwardingHeaders = []string{"Forwarded", forwardedForHeader, "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}

// validateHost rejects a request that reached the server through a proxy, or under
// a host name, for which it is not configured. message is the error for the client.
func (h *handler) validateHost(r *http.Request) (message string, ok bool) {
	if h.IsUnconfigured && slices.ContainsFunc(forwardingHeaders, func(name string) bool { return r.Header[name] != nil }) {
		return "This request came through a proxy, but Foyer is not configured for one. Start it with --public-url and --trusted-proxies.", false
	}
	// In DNS rebinding, a malicious page resolves its own host name to this machine. A browser's
	// POST has an Origin header, which is validated separately. So if --public-url is set, other
	// containers may use any host name for POST requests, health checks and the public keys.
	isExempt := !h.IsUnconfigured && (r.Method == http.MethodPost || r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || strings.HasPrefix(r.URL.Path, "/.well-known/"))
	if h.IsLocal && !isExempt && allowsDNSRebinding(r.Host) {
		return "In local mode the Host header must be localhost or an IP address. To serve another host name, set --public-url.", false
	}
	return "", true
}

// allowsDNSRebinding reports whether host is a name that a third party's DNS server could resolve.
func allowsDNSRebinding(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if name == "" || IsLoopback(name) {
		return false
	}
	_, err := netip.ParseAddr(name)
	return err != nil
}

// IsLoopback reports whether name is localhost, a subdomain of localhost, or a loopback IP address.
func IsLoopback(name string) bool {
	name = strings.ToLower(name)
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return true
	}
	addr, err := netip.ParseAddr(name)
	return err == nil && addr.IsLoopback()
}
