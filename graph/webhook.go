package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/webhook"
)

func (r adminResolver) Webhooks(ctx context.Context, _ *model.Admin) ([]model.Webhook, error) {
	webhooks, err := r.services.Webhooks.List(ctx)
	return mapSlice(webhooks, toWebhook), err
}

func (r mutationResolver) CreateWebhook(ctx context.Context, input model.CreateWebhookInput) (*model.WebhookPayload, error) {
	created, secret, err := r.services.Webhooks.Create(ctx, input.URL, input.EventTypes)
	if err != nil {
		userErrors, err := splitUserErrors(err)
		return &model.WebhookPayload{Errors: userErrors}, err
	}
	return &model.WebhookPayload{Webhook: new(toWebhook(*created)), Secret: &secret}, nil
}

func (r mutationResolver) DeleteWebhook(ctx context.Context, id string) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Webhooks.Delete(ctx, id))
}

func toWebhook(w webhook.Webhook) model.Webhook {
	return model.Webhook{
		ID:            w.ID,
		URL:           w.URL,
		EventTypes:    w.EventTypes,
		PendingCount:  w.PendingCount,
		LastSuccessAt: nilIfZero(w.LastSuccessAt),
		LastError:     nilIfZero(w.LastError),
	}
}
