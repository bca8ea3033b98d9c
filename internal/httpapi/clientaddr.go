package httpapi

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

const forwardedForHeader = "X-Forwarded-For"

func isTrustedProxy(addr netip.Addr, trustedProxies []netip.Prefix) bool {
	return slices.ContainsFunc(trustedProxies, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// getClientAddr reads X-Forwarded-For from right to left, while the hop that appended the entry
// is in trustedProxies. The remaining entries are ignored, since the client controls them.
func getClientAddr(r *http.Request, trustedProxies []netip.Prefix) netip.Addr {
	addr, _ := parseAddr(r.RemoteAddr)
	for _, hops := range slices.Backward(r.Header[forwardedForHeader]) {
		for hops != "" {
			if !isTrustedProxy(addr, trustedProxies) {
				return addr
			}
			commaIndex := strings.LastIndexByte(hops, ',')
			hop, ok := parseAddr(strings.TrimSpace(hops[commaIndex+1:]))
			if !ok {
				return addr
			}
			addr, hops = hop, hops[:max(commaIndex, 0)]
		}
	}
	return addr
}

// parseAddr parses an IP address with an optional port. The result is canonical: not IPv4-mapped, and without a zone.
func parseAddr(text string) (netip.Addr, bool) {
	addrPort, err := netip.ParseAddrPort(text)
	addr := addrPort.Addr()
	if err != nil {
		addr, err = netip.ParseAddr(strings.Trim(text, "[]"))
	}
	return addr.Unmap().WithZone(""), err == nil
}
