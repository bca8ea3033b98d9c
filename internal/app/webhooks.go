package app

import (
	"context"
	"sync/atomic"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/webhook"
)

// newWebhookService returns the webhook service, and registers its metrics.
func (a *App) newWebhookService(events *event.Publisher) *webhook.Service {
	service := webhook.NewService(webhook.Deps{
		Webhooks: a.store.Webhooks, Feed: a.store.Events, Events: events, Secrets: a.store.Secrets, Keyring: a.keyring, Log: a.config.Log,
	})
	a.metrics.RegisterCounters("foyer_webhook_attempts_total", "Webhook delivery attempts by this server.",
		"outcome", map[string]*atomic.Int64{"sent": &service.SuccessCount, "failed": &service.FailureCount})
	a.registerRedisGauge("foyer_webhook_pending", "Pending deliveries of all webhooks, which all servers share.", func(ctx context.Context) (count int, err error) {
		webhooks, err := service.List(ctx)
		for _, w := range webhooks {
			count += w.PendingCount
		}
		return count, err
	})
	return service
}
