package foyertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// CreateAPIKey returns a client that uses a new API key, whose ID is its ID. The receiver must be the admin.
func (c Client) CreateAPIKey(scopes ...string) Client {
	c.t.Helper()
	payload := c.MustExecute(`mutation ($scopes: [Scope!]!) { createApiKey(input: {name: "test", scopes: $scopes}) { secret apiKey { id } `+ErrorFields+` } }`,
		Vars{"scopes": scopes}).Get("createApiKey")
	c.ID, c.Token = payload.Get("apiKey.id").Str, payload.Get("secret").Str
	return c
}

// CreateWebhook adds a webhook for eventTypes, or for all types if there are none.
func (c Client) CreateWebhook(url string, eventTypes ...string) (id, secret string) {
	c.t.Helper()
	payload := c.MustExecute(`mutation ($input: CreateWebhookInput!) { createWebhook(input: $input) { secret webhook { id } `+ErrorFields+` } }`,
		Vars{"input": Vars{"url": url, "eventTypes": eventTypes}}).Get("createWebhook")
	return payload.Get("webhook.id").Str, payload.Get("secret").Str
}

// ListEvents returns every event of the feed, oldest first.
func (c Client) ListEvents() (events []gjson.Result) {
	c.t.Helper()
	for vars := (Vars{}); ; {
		page := c.MustExecute(`query ($after: String) { admin { events(first: 1000, after: $after) {
			nodes { id type occurredAt accountId teamId resourceId actor } pageInfo { hasNextPage endCursor } } } }`, vars).Get("admin.events")
		events = append(events, page.Get("nodes").Array()...)
		if !page.Get("pageInfo.hasNextPage").Bool() {
			return events
		}
		vars["after"] = page.Get("pageInfo.endCursor").Str
	}
}

// Delivery is a request that a WebhookEndpoint has received.
type Delivery struct {
	Header http.Header
	Body   string
}

// ID returns the ID of the delivered event.
func (d Delivery) ID() string { return d.Header.Get("Webhook-Id") }

// WebhookEndpoint is an HTTP server on loopback that records its requests.
type WebhookEndpoint struct {
	URL string

	t          testing.TB
	mu         sync.Mutex
	deliveries []Delivery
}

// StartWebhookEndpoint runs an endpoint until the test ends. It calls respond, unless that is nil, after recording a request.
func StartWebhookEndpoint(t testing.TB, respond http.HandlerFunc) *WebhookEndpoint {
	e := &WebhookEndpoint{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		e.mu.Lock()
		e.deliveries = append(e.deliveries, Delivery{r.Header, string(body)})
		e.mu.Unlock()
		if respond != nil {
			respond(w, r)
		}
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL
	return e
}

// ListDeliveries returns the requests so far, in the order of arrival.
func (e *WebhookEndpoint) ListDeliveries() []Delivery {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clip(e.deliveries)
}

// WaitForDeliveries returns ListDeliveries once it has at least count elements.
func (e *WebhookEndpoint) WaitForDeliveries(count int) []Delivery {
	e.t.Helper()
	WaitUntil(e.t, "the webhook deliveries have arrived", func() bool { return len(e.ListDeliveries()) >= count })
	return e.ListDeliveries()
}
