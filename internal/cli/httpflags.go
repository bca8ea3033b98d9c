package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/httpapi"
)

const (
	defaultDrainDelay = 3 * time.Second
	localDrainDelay   = 200 * time.Millisecond
)

// httpFlags configure the HTTP server.
type httpFlags struct {
	Listen         string         `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"The address to listen on. Default: 127.0.0.1:8080."`
	PublicURL      string         `name:"public-url" placeholder:"URL" help:"The server's external URL, used in email links. A loopback URL enables local mode. Default: the listen address."`
	AllowedOrigins []string       `placeholder:"ORIGIN" help:"Origins that may call the API cross-origin (CORS), such as https://app.example.com."`
	TrustedProxies []string       `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For header is trusted, or none."`
	AdminKey       []string       `sep:"none" placeholder:"KEY" help:"The bearer token for admin fields and /metrics. Repeatable, for rotation. Default: admin.key in the data directory with the built-in Redis; otherwise admin access is disabled."`
	GraphiQL       *bool          `name:"graphiql" help:"Serve GraphiQL at /. Default: only in local mode."`
	Console        *bool          `help:"Serve the admin console at /admin. Default: only in local mode."`
	MaxSockets     int            `default:"30000" placeholder:"N" help:"Maximum concurrent WebSockets and event streams on this server. Default: 30000."`
	DrainDelay     *time.Duration `placeholder:"TIME" help:"How long the server keeps serving after SIGTERM, with /readyz failing, so that a load balancer can remove it. Default: 3s, or 200ms in local mode."`
}

func (f httpFlags) parse() (config app.HTTPConfig, err error) {
	if config.PublicURL, config.IsLocal, err = f.parsePublicURL(); err != nil {
		return config, err
	}
	for _, origin := range f.AllowedOrigins {
		if _, err := httpapi.ParseOrigin(origin); err != nil {
			return config, err
		}
	}
	if config.TrustedProxies, err = parseProxies(f.TrustedProxies); err != nil {
		return config, err
	}
	config.IsUnconfigured = f.PublicURL == "" && len(f.TrustedProxies) == 0
	config.AllowedOrigins, config.MaxSockets = f.AllowedOrigins, f.MaxSockets
	config.EnableGraphiQL = *cmp.Or(f.GraphiQL, &config.IsLocal)
	config.EnableConsole = *cmp.Or(f.Console, &config.IsLocal)
	config.DrainDelay = defaultDrainDelay
	if config.IsLocal {
		config.DrainDelay = localDrainDelay
	}
	config.DrainDelay = *cmp.Or(f.DrainDelay, &config.DrainDelay)
	switch {
	case config.MaxSockets < 1:
		return config, errors.New("--max-sockets must be at least 1")
	case config.DrainDelay < 0:
		return config, errors.New("--drain-delay must not be negative")
	}
	config.AdminKeys, err = parseAdminKeys(f.AdminKey, config.IsLocal)
	return config, err
}

// parsePublicURL returns nil if --public-url is not set. It rejects the flag
// combinations that would expose local mode to other machines by accident.
func (f httpFlags) parsePublicURL() (publicURL *url.URL, isLocal bool, err error) {
	host, _, err := net.SplitHostPort(f.Listen)
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("--listen: %q is not HOST:PORT", f.Listen)
	case f.PublicURL == "" && httpapi.IsLoopback(host):
		return nil, true, nil
	case f.PublicURL == "":
		return nil, false, fmt.Errorf("--listen %s is not a loopback address, so --public-url is required", f.Listen)
	}
	u, err := url.Parse(strings.TrimRight(f.PublicURL, "/"))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, false, errors.New("--public-url must be an http or https URL without a query, such as https://foyer.example.com")
	}
	if isLocal = httpapi.IsLoopback(u.Hostname()); !isLocal && len(f.TrustedProxies) == 0 {
		return nil, false, errors.New("--public-url is not loopback, so --trusted-proxies must list the proxies in front of Foyer, or be none")
	}
	return u, isLocal, nil
}

func parseProxies(values []string) ([]netip.Prefix, error) {
	if len(values) == 1 && values[0] == "none" {
		return nil, nil
	}
	var proxies []netip.Prefix
	for _, value := range values {
		value = strings.TrimSpace(value)
		if addr, err := netip.ParseAddr(value); err == nil {
			value = netip.PrefixFrom(addr, addr.BitLen()).String()
		}
		proxy, err := netip.ParsePrefix(value)
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxies: %q is not an IP address or a CIDR range such as 10.0.0.0/8", value)
		}
		// A peer's address is unmapped before it is compared, so ::ffff:10.0.0.1 would never match.
		const mappedPrefixBits = 96
		if proxy.Addr().Is4In6() && proxy.Bits() >= mappedPrefixBits {
			proxy = netip.PrefixFrom(proxy.Addr().Unmap(), proxy.Bits()-mappedPrefixBits)
		}
		proxies = append(proxies, proxy.Masked())
	}
	return proxies, nil
}
