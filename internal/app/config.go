package app

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"time"

	"github.com/foyer/foyer/internal/auth/jwt"
	"github.com/foyer/foyer/internal/auth/passkey"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/internal/mail"
	"github.com/foyer/foyer/internal/platform/ratelimit"
	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// Config is the validated configuration of a server. Package cli builds it from flags.
type Config struct {
	// Store selects the Redis. New sets its IsServer, Now, Log and ObserveCall.
	Store store.Config
	// Now is the clock for every stored timestamp and expiry. If it is nil, Redis's clock is used.
	Now func() time.Time
	// Listen opens the HTTP listener. It is called when the store is open,
	// and also earlier, for startup probes, if opening the store is slow.
	Listen func() (net.Listener, error)
	Log    *slog.Logger

	HTTP         HTTPConfig
	Accounts     AccountsConfig
	Mail         MailConfig
	AccessTokens jwt.Config
	Passkeys     *passkey.RelyingParty // nil disables passkeys
	OIDC         OIDCConfig

	HistoryLimit    int      // 0 keeps the stored limit
	TeamIndexMemory int      // the bytes of teams' terms and member names that are kept in memory
	GeoIPFiles      []string // MMDB files; none disables IP geolocation

	// LoadKeyring returns the keys that encrypt secrets, or an error unless they can decrypt the stored ones.
	LoadKeyring func(context.Context, *store.Secrets) (secret.Keyring, error)
	// SeedTerms, if not nil, is called before terms are loaded.
	SeedTerms func(context.Context, *store.Store) error
	// OnReady, if not nil, is called once when the server has started.
	OnReady func(ReadyInfo)
}

// HTTPConfig configures the HTTP server.
type HTTPConfig struct {
	SchemaText string   // the contents of schema.graphqls
	PublicURL  *url.URL // nil means the listener's address
	// IsLocal enables local mode, for development.
	IsLocal bool
	// IsUnconfigured reports that neither a public URL nor trusted proxies were given.
	IsUnconfigured bool
	AllowedOrigins []string
	TrustedProxies []netip.Prefix
	AdminKeys      []string
	EnableGraphiQL bool
	EnableConsole  bool
	MaxSockets     int
	// DrainDelay is the time between the start of a shutdown and closing the listener.
	DrainDelay time.Duration
	// RequestTimeout limits a user's request; 0 selects the default.
	RequestTimeout time.Duration
}

// AccountsConfig configures accounts and sessions.
type AccountsConfig struct {
	PasswordHashing      password.Config
	RateLimits           map[ratelimit.Rule]ratelimit.Rate
	MaxSessions          int // 0 means no limit
	RequireVerifiedEmail bool
	EnableEmailLogin     bool // requires MailConfig.Transport
}

// MailConfig configures outgoing mail and the pages that its links open.
type MailConfig struct {
	Transport mail.Transport // nil disables mail
	From      mail.SenderIdentity
	// LocalDirectory is the transport of local mode. Its old files are deleted in every mode.
	LocalDirectory mail.FileTransport
	// ResetURL and VerifyURL are the targets of links. nil means Foyer's own page.
	ResetURL, VerifyURL *url.URL
	// AppURL is the target of the "back to the app" link. If it is empty, it is derived from HTTPConfig.
	AppURL string
}

// ReadyInfo describes a server that has started.
type ReadyInfo struct {
	Addr           net.Addr
	PublicURL      *url.URL
	AreTermsLoaded bool
}
