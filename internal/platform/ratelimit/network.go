package ratelimit

import (
	"net/netip"
	"slices"
)

// ipv6Prefixes are the allocations wider than a /64 that one subscriber may control, narrowest
// first. Each has a multiple of a rule's count, so no prefix can exhaust the next wider one.
var ipv6Prefixes = []struct{ bits, multiplier int }{{56, 2}, {48, 4}}

// ForAddress returns an attempt that is counted against the network prefix of addr.
func (r Rule) ForAddress(addr netip.Addr) Attempt { return r.ForKey(FormatNetwork(addr)) }

// FormatNetwork returns GetNetworkPrefix(addr) in CIDR notation.
func FormatNetwork(addr netip.Addr) string { return GetNetworkPrefix(addr).String() }

// GetNetworkPrefix returns the prefix that counts as one client: an IPv4 address, or an IPv6 /64.
func GetNetworkPrefix(addr netip.Addr) netip.Prefix {
	addr = addr.Unmap()
	network, _ := addr.Prefix(min(64, addr.BitLen()))
	return network
}

// ForAddressPrefixes returns ForAddress(addr) and, for IPv6, an attempt against each wider prefix of addr.
func (r Rule) ForAddressPrefixes(addr netip.Addr) []Attempt {
	attempts := []Attempt{r.ForAddress(addr)}
	if addr.Unmap().Is6() {
		for _, p := range ipv6Prefixes {
			prefix, _ := addr.Prefix(p.bits) // cannot fail for IPv6
			attempts = append(attempts, Attempt{rule: r, subject: prefix.String(), multiplier: p.multiplier})
		}
	}
	return attempts
}

// ListPrefixes returns the networks that ForAddressPrefixes counts addr against, widest first.
func ListPrefixes(addr netip.Addr) []string {
	var prefixes []string
	for _, a := range slices.Backward(Rule("").ForAddressPrefixes(addr)) {
		prefixes = append(prefixes, a.subject)
	}
	return prefixes
}
