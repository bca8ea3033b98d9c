package cli

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/foyer/foyer/internal/app"
)

// banner is the summary of URLs and paths that is printed when the server is ready.
type banner struct {
	lines          strings.Builder
	adminKeySource string // where the operator finds the admin key; "" if there is none
}

func (b *banner) addLine(label, text string) { fmt.Fprintf(&b.lines, "  %-10s %s\n", label, text) }

func (b *banner) print(w io.Writer, config app.HTTPConfig, info app.ReadyInfo) {
	baseURL := *info.PublicURL
	// Passkeys do not work on an IP address. The public URL itself, which is the JWT issuer, stays the listen address.
	if host := baseURL.Hostname(); config.PublicURL == nil && (host == "127.0.0.1" || host == "::1") {
		baseURL.Host = net.JoinHostPort("localhost", baseURL.Port())
	}
	var urls banner
	urls.addLine("GraphQL", baseURL.JoinPath("graphql").String())
	if config.EnableGraphiQL {
		urls.addLine("GraphiQL", baseURL.String()+"/  (open this to try the API)")
	}
	if config.EnableConsole {
		urls.addLine("Console", baseURL.JoinPath("admin").String()+"  (sign in with "+cmp.Or(b.adminKeySource, "an API key")+")")
	}
	if !info.AreTermsLoaded {
		b.addLine("Terms", "still loading; /readyz is 503 until they are loaded")
	}
	mode := ""
	if config.IsLocal {
		mode = ", in local mode"
	}
	fmt.Fprintf(w, "Foyer %s is ready on http://%s%s\n\n%s%s\n", getVersion(), info.Addr, mode, &urls.lines, &b.lines)
}
