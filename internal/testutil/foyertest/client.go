package foyertest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Password is the password of every user that SignUp creates.
const Password = "a quiet harbour at dawn"

// Vars are an operation's variables.
type Vars = map[string]any

// Client sends requests to a server. Methods that return a Client leave the receiver unchanged.
type Client struct {
	// ID, Username and Email are set by SignUp and MustLogin.
	ID, Username, Email string
	Token               string

	t          testing.TB
	nextURL    func() string
	header     http.Header
	httpClient *http.Client
}

// Anonymous returns an unauthenticated client with its own connection pool.
func (s *Server) Anonymous() Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	s.t.Cleanup(transport.CloseIdleConnections)
	return Client{t: s.t, nextURL: s.newURLSelector(), header: http.Header{}, httpClient: &http.Client{Transport: transport, Timeout: DefaultTimeout}}
}

// newURLSelector returns a function that selects the base URL of each instance in round-robin order.
func (s *Server) newURLSelector() func() string {
	instances, requestCount := s.instances(), new(atomic.Uint32)
	return func() string { return instances[int(requestCount.Add(1))%len(instances)].URL }
}

// Admin returns a client that authenticates with AdminKey.
func (s *Server) Admin() Client { return s.Anonymous().WithToken(AdminKey) }

// SignUp registers username with the email <username>@example.com and Password, and returns
// a client that uses the new session.
func (s *Server) SignUp(username string) Client {
	s.t.Helper()
	return s.Anonymous().SignUp(username)
}

// SignUp is like Server.SignUp, but uses the client's headers and connection pool.
func (c Client) SignUp(username string) Client {
	c.t.Helper()
	return c.withSession(c.Register(Vars{"username": username, "email": username + "@example.com", "password": Password}))
}

// MustLogin creates a session for a user that SignUp created, and returns a client that uses it.
func (c Client) MustLogin(username string) Client {
	c.t.Helper()
	return c.withSession(c.Login(Vars{"username": username, "password": Password}))
}

// withSession returns a client that uses the session in a successful register or login response.
func (c Client) withSession(response Response) Client {
	c.t.Helper()
	require.Empty(c.t, response.ErrorCode(), response.Body)
	payload := response.Get("auth")
	c.Token, c.ID = payload.Get("token").Str, payload.Get("account.id").Str
	c.Username, c.Email = payload.Get("account.username").Str, payload.Get("account.email").Str
	return c
}

// ErrorFields selects every field of a mutation payload's errors.
const ErrorFields = "errors { code message field retryAfterSeconds }"

const authFields = "token account { id username email } " + ErrorFields

// Register executes the register mutation under the alias "auth".
func (c Client) Register(input Vars) Response {
	c.t.Helper()
	return c.Execute(`mutation ($input: RegisterInput!) { auth: register(input: $input) { `+authFields+` } }`, Vars{"input": input})
}

// Login executes the login mutation under the alias "auth".
func (c Client) Login(input Vars) Response {
	c.t.Helper()
	return c.Execute(`mutation ($input: LoginInput!) { auth: login(input: $input) { `+authFields+` } }`, Vars{"input": input})
}

// IsSignedIn reports whether the client has a valid session.
func (c Client) IsSignedIn() bool {
	c.t.Helper()
	return c.MustExecute(`{ me { id } }`, nil).Get("me.id").Exists()
}

// WithToken returns a client that sends token as its bearer token.
func (c Client) WithToken(token string) Client {
	c.Token = token
	return c
}

// WithHeader returns a client that sets the header name to value on every request.
func (c Client) WithHeader(name, value string) Client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// WithClientIP returns a client that sends addr in X-Forwarded-For. The server uses it only
// with --trusted-proxies=127.0.0.1.
func (c Client) WithClientIP(addr string) Client { return c.WithHeader("X-Forwarded-For", addr) }

// WithCookies returns a client with a new, empty cookie jar.
func (c Client) WithCookies() Client {
	withJar := *c.httpClient
	withJar.Jar, _ = cookiejar.New(nil)
	c.httpClient = &withJar
	return c
}

// WithServer returns a client that sends its requests to s.
func (c Client) WithServer(s *Server) Client {
	c.nextURL = s.newURLSelector()
	return c
}

// MustExecute is like Execute, but fails the test if the response contains an error.
func (c Client) MustExecute(query string, vars Vars) Response {
	c.t.Helper()
	response := c.Execute(query, vars)
	require.Empty(c.t, response.ErrorCode(), response.Body)
	return response
}

// Execute posts a GraphQL operation. It fails the test on a transport error, but not on a GraphQL error.
func (c Client) Execute(query string, vars Vars) Response {
	c.t.Helper()
	response, err := c.TryExecute(query, vars)
	require.NoError(c.t, err)
	return response
}

// TryExecute is like Execute, but returns transport errors.
func (c Client) TryExecute(query string, vars Vars) (Response, error) {
	body, err := json.Marshal(Vars{"query": query, "variables": vars})
	if err != nil {
		return Response{}, err
	}
	return c.trySend(http.MethodPost, "/graphql", string(body))
}

// Send sends an HTTP request to target, which is a path or an absolute URL. If body is not empty,
// Content-Type defaults to application/json.
func (c Client) Send(method, target, body string) Response {
	c.t.Helper()
	response, err := c.trySend(method, target, body)
	require.NoError(c.t, err)
	return response
}

func (c Client) trySend(method, target, body string) (Response, error) {
	if strings.HasPrefix(target, "/") {
		target = c.nextURL() + target
	}
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	if request.Header = c.buildHeader(); body != "" && request.Header["Content-Type"] == nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if host := c.header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := c.httpClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(responseBody)}, err
}

func (c Client) buildHeader() http.Header {
	header := c.header.Clone()
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	return header
}
