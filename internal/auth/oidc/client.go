package oidc

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"time"
)

// Limits of each request to a provider.
const (
	requestTimeout   = 8 * time.Second
	maxResponseBytes = 1 << 20
)

// httpClient sends every request to a provider. It follows no redirect, which could send a secret to another host or without TLS.
var httpClient = &http.Client{
	Timeout:       requestTimeout,
	Transport:     limitedTransport{http.DefaultTransport.(*http.Transport).Clone()},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// limitedTransport fails the read of a response body that exceeds maxResponseBytes after decompression.
type limitedTransport struct{ next http.RoundTripper }

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}

// fetchJSON decodes the response to a GET request into result. accessToken may be empty.
func fetchJSON(ctx context.Context, url, accessToken string, result any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	if accessToken != "" {
		request.Header.Set("Authorization", "Bearer "+accessToken)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: status %d", url, response.StatusCode)
	}
	if err := json.UnmarshalRead(response.Body, result); err != nil {
		return fmt.Errorf("GET %s: %w", url, err)
	}
	return nil
}

// truncateError returns err's message for a log line. Errors of libraries can quote a whole response or token header.
func truncateError(err error) string { return fmt.Sprintf("%.300s", err.Error()) }
