package auth

import (
	"context"
	"net/netip"
)

// Request describes the sender of one HTTP request or WebSocket connection.
type Request struct {
	ID        string
	Client    ClientInfo
	Principal Principal // replaced when the request signs in
	// APIKeyErr is the reason why the request's API key could not be checked against Redis.
	// Principal is then that of the last successful check, and the key may have been revoked since.
	APIKeyErr error

	// UsesCookie reports whether the session token is transported in the session cookie.
	UsesCookie bool
	// SetCookie sets the session cookie of the response, or deletes it if token is empty.
	// It is nil if the transport or the operation cannot set cookies.
	SetCookie func(token string)
}

// ClientInfo is the unauthenticated metadata of a request.
type ClientInfo struct {
	Addr           netip.Addr
	UserAgent      string
	AcceptLanguage string
}

type requestKey struct{}

// WithRequest returns a copy of ctx that contains request.
func WithRequest(ctx context.Context, request *Request) context.Context {
	return context.WithValue(ctx, requestKey{}, request)
}

// RequestFromContext returns the Request in ctx, or an anonymous one if there is none.
func RequestFromContext(ctx context.Context) *Request {
	if request, ok := ctx.Value(requestKey{}).(*Request); ok {
		return request
	}
	return &Request{}
}

// PrincipalFromContext returns the Principal of the Request in ctx.
func PrincipalFromContext(ctx context.Context) Principal { return RequestFromContext(ctx).Principal }

// ClientInfoFromContext returns the ClientInfo of the Request in ctx.
func ClientInfoFromContext(ctx context.Context) ClientInfo { return RequestFromContext(ctx).Client }
