package httpapi

import (
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/foyer/foyer/internal/httpapi/gqlhttp"
)

// proxyWarnings throttles each warning about --trusted-proxies.
type proxyWarnings struct{ missingHeader, untrustedProxy rate.Sometimes }

func newProxyWarnings() *proxyWarnings {
	const interval = 10 * time.Minute
	return &proxyWarnings{rate.Sometimes{Interval: interval}, rate.Sometimes{Interval: interval}}
}

// logProxyMisconfiguration logs a warning if addr, the client address of r, appears to be a proxy's.
// All users behind that proxy then share one address's rate limits and geolocation.
func (h *handler) logProxyMisconfiguration(r *http.Request, addr netip.Addr) {
	forwardedFor := gqlhttp.GetHeader(r, forwardedForHeader)
	if forwardedFor == "" {
		if !h.IsLocal && isTrustedProxy(addr, h.TrustedProxies) {
			h.proxyWarnings.missingHeader.Do(func() {
				h.Log.Warn("a request from a trusted proxy has no X-Forwarded-For, so it has the proxy's address: "+
					"configure the proxy to append the client's address to that header", "proxy", addr)
			})
		}
		return
	}
	leftmost, _, _ := strings.Cut(forwardedFor, ",")
	if leftmostAddr, _ := parseAddr(strings.TrimSpace(leftmost)); leftmostAddr == addr {
		return
	}
	// A client on a public address may send the header itself, through a trusted proxy.
	if peer, _ := parseAddr(r.RemoteAddr); addr == peer || addr.IsPrivate() || addr.IsLoopback() {
		h.proxyWarnings.untrustedProxy.Do(func() {
			h.Log.Warn("ignored X-Forwarded-For, so the request has the address of its sender: "+
				"if that is a proxy, add it to --trusted-proxies and have it append the client's IP address", "sender", addr)
		})
	}
}
