package webhook

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/foyer/foyer/store"
)

const (
	deliveryTimeout = 15 * time.Second
	// maxResponseBytes limits the header of a response, and the part of its body that is read so that the connection is reused.
	maxResponseBytes = 64 << 10
	// statusInterval is the interval at which a server records successive attempts that have the same outcome.
	statusInterval = time.Second
	maxErrorLength = 256
)

// message is the body of a delivery.
type message struct {
	Type      string      `json:"type"`
	Timestamp time.Time   `json:"timestamp"`
	Data      messageData `json:"data"`
}

type messageData struct {
	AccountID  string `json:"accountId,omitempty"`
	TeamID     string `json:"teamId,omitempty"`
	ResourceID string `json:"resourceId,omitempty"`
	Actor      string `json:"actor"`
}

// sender is the job.Handler of one webhook's queue.
type sender struct {
	service *Service
	webhook Webhook
	client  *http.Client
	signer  atomic.Pointer[standardwebhooks.Webhook] // loaded on first use

	statusMu        sync.Mutex
	recordedAt      time.Time
	recordedFailure string
}

func newSender(service *Service, webhook Webhook) *sender {
	scheme, _, _ := strings.Cut(strings.ToLower(webhook.URL), ":")
	return &sender{service: service, webhook: webhook, client: newClient(func(addr netip.Addr) error { return checkAddress(scheme, addr) })}
}

// newClient returns a client that connects only to the addresses that checkAddress accepts. So it uses no proxy.
func newClient(checkAddress func(netip.Addr) error) *http.Client {
	dialer := &net.Dialer{Timeout: deliveryTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		addrPort, err := netip.ParseAddrPort(address)
		if err == nil {
			err = checkAddress(addrPort.Addr())
		}
		if err != nil {
			return fmt.Errorf("the URL %w", err)
		}
		return nil
	}}
	return &http.Client{
		Timeout:       deliveryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSHandshakeTimeout:    deliveryTimeout,
			MaxIdleConnsPerHost:    deliveryPolicy.MaxConcurrentJobs,
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: maxResponseBytes,
			DisableCompression:     true,
		},
	}
}

// HandleJob implements job.Handler.
func (s *sender) HandleJob(ctx context.Context, event store.Event) error {
	err := s.deliver(ctx, event)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // The URL may contain a token, so it is not logged.
	}
	if err == nil {
		s.service.SuccessCount.Add(1)
		s.recordAttempt(ctx, "")
	} else {
		s.service.FailureCount.Add(1)
		s.recordAttempt(ctx, fmt.Sprintf("%.*s", maxErrorLength, strings.ToValidUTF8(err.Error(), "")))
	}
	return err
}

// DescribeJob implements job.Handler.
func (*sender) DescribeJob(event store.Event) []any { return []any{"event_id", event.ID} }

func (s *sender) deliver(ctx context.Context, event store.Event) error {
	request, err := s.newRequest(ctx, event)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxResponseBytes)
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the endpoint responded with status %d", response.StatusCode)
	}
	return nil
}

func (s *sender) newRequest(ctx context.Context, event store.Event) (*http.Request, error) {
	signer, err := s.getSigner(ctx)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(message{event.Type, event.OccurredAt, messageData{event.AccountID, event.TeamID, event.ResourceID, event.Actor}})
	if err != nil {
		return nil, err
	}
	sentAt := s.service.deps.Webhooks.Now()
	signature, err := signer.Sign(event.ID, sentAt, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.webhook.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Foyer")
	request.Header.Set(standardwebhooks.HeaderWebhookID, event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(sentAt.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	// The empty key is not sent. It lets net/http retry when the endpoint has just closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

func (s *sender) getSigner(ctx context.Context) (*standardwebhooks.Webhook, error) {
	if signer := s.signer.Load(); signer != nil {
		return signer, nil
	}
	key, err := s.service.readSigningKey(ctx, s.webhook)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	s.signer.Store(signer)
	return signer, err
}

// recordAttempt stores the outcome of an attempt; failure is "" for a success.
func (s *sender) recordAttempt(ctx context.Context, failure string) {
	s.statusMu.Lock()
	isRedundant := (failure == "") == (s.recordedFailure == "") && time.Since(s.recordedAt) < statusInterval
	if !isRedundant {
		s.recordedAt, s.recordedFailure = time.Now(), failure
	}
	s.statusMu.Unlock()
	if !isRedundant {
		_ = s.service.deps.Webhooks.RecordAttempt(ctx, s.webhook.ID, failure) // The next attempt records it again.
	}
}
