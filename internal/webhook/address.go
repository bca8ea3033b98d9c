package webhook

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/validate"
)

const maxURLBytes = 2048

var (
	// nat64Prefix embeds an IPv4 address in its last four bytes (RFC 6052).
	nat64Prefix = netip.MustParsePrefix("64:ff9b::/96")
	// metadataAddrs are the instance metadata services of cloud providers that are not link-local.
	metadataAddrs = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"),   // AWS
		netip.MustParseAddr("fd20:ce::254"),    // Google Cloud
		netip.MustParseAddr("100.100.100.200"), // Alibaba Cloud
	}

	errCleartext = errors.New("must use https, unless its host is a loopback address")
)

// checkAddress returns an error unless a request with scheme may be sent to addr. It is applied
// to each address that is dialed, because the DNS records of a host can change.
func checkAddress(scheme string, addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	if scheme != "https" && !addr.IsLoopback() {
		return errCleartext
	}
	if nat64Prefix.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	// IsGlobalUnicast is true for private addresses, where backends often are.
	if !addr.IsGlobalUnicast() && !addr.IsLoopback() || slices.Contains(metadataAddrs, addr) {
		return fmt.Errorf("must not refer to %s, which is a link-local, multicast, unspecified or metadata address", addr)
	}
	return nil
}

// validateURL applies the rules that need no DNS lookup.
func validateURL(text string) error {
	if err := validate.ByteLength("url", text, maxURLBytes); err != nil {
		return err
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "" {
		return apierror.InvalidField("url", "must be an absolute https URL")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return apierror.InvalidField("url", "must have a port from 1 to 65535")
	}
	if parsed.User != nil {
		return apierror.InvalidField("url", "must not contain a user or a password; verify the signature instead")
	}
	if addr, parseErr := netip.ParseAddr(parsed.Hostname()); parseErr == nil {
		err = checkAddress(parsed.Scheme, addr)
	} else if parsed.Scheme == "http" && !strings.EqualFold(parsed.Hostname(), "localhost") {
		err = errCleartext
	}
	if err != nil {
		return apierror.InvalidField("url", "%v", err)
	}
	return nil
}
