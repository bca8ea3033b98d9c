// Package quota limits the resources that one caller can use on one server: requests in flight,
// concurrent work, buffered bytes, and the list data that one request scans.
//
// Its state is local to the process. Limits that all servers share are in package ratelimit.
package quota

import "net/netip"

// Key is the user or the network that a request is charged to. It is comparable.
type Key struct {
	userID  string
	network netip.Prefix
	isProxy bool
}

// ForUser returns the Key for a user whose session has been verified. An unverified
// userID would let anyone consume that user's quota.
func ForUser(userID string) Key { return Key{userID: userID} }

// ForNetwork returns the Key for anonymous requests from network.
func ForNetwork(network netip.Prefix) Key { return Key{network: network} }

// ForProxy returns the Key for anonymous requests from a trusted proxy that reported
// no client address.
func ForProxy(network netip.Prefix) Key { return Key{network: network, isProxy: true} }

// IsProxy reports whether k represents an unknown number of clients. Such a caller is
// queued like any other, but is exempt from the per-caller limits that reject.
func (k Key) IsProxy() bool { return k.isProxy }

// aggregateIPv6 maps the IPv6 networks of one /48, which one subscriber can control, to one Key.
func (k Key) aggregateIPv6() Key {
	if k.network.Addr().Is6() {
		k.network, _ = k.network.Addr().Prefix(48)
	}
	return k
}
