package console

import (
	"slices"
	"time"

	"github.com/foyer/foyer/internal/event"
	"github.com/foyer/foyer/internal/platform/apierror"
)

var webhookPages = []page{
	{path: "/webhooks", scopes: adminScope, show: showWebhooks},
	{path: "/webhooks/new", scopes: adminScope, show: showWebhookForm, submit: createWebhook},
	{path: "/webhooks/delete", scopes: adminScope, show: confirmDeleteWebhook, submit: deleteWebhook},
}

type webhook struct {
	ID, URL, LastError string
	EventTypes         []string
	PendingCount       int
	LastSuccessAt      time.Time
}

func listWebhooks(r *request) ([]webhook, error) {
	var admin struct{ Webhooks []webhook }
	err := r.queryAdmin(`query { admin { webhooks { id url eventTypes pendingCount lastSuccessAt lastError } } }`, nil, &admin)
	return admin.Webhooks, err
}

func showWebhooks(r *request) (view, error) {
	webhooks, err := listWebhooks(r)
	return view{"webhooks", paginate(webhooks, r.getParam("after"), pageSize)}, err
}

func showWebhookForm(*request) (view, error) {
	var eventTypes []option
	for _, eventType := range event.FeedTypes {
		eventTypes = append(eventTypes, option{Value: eventType})
	}
	return view{"webhook_new", eventTypes}, nil
}

func createWebhook(r *request) (outcome, error) {
	targetURL := r.getTrimmedField("url")
	input := variables{"url": targetURL}
	if eventTypes := r.getFields("eventTypes"); len(eventTypes) > 0 {
		input["eventTypes"] = eventTypes
	}
	var payload struct{ Secret string }
	err := r.mutate(`mutation ($input: CreateWebhookInput!) { createWebhook(input: $input) { secret errors { ...Errors } } }`, variables{"input": input}, &payload)
	return showSecretOnce(createdSecret{
		Title: "Webhook created", Subject: targetURL, Secret: payload.Secret, ListPath: "/webhooks",
		Usage: "The endpoint needs it to verify the signature of each delivery.",
	}, "delete the new webhook and create another."), err
}

func confirmDeleteWebhook(r *request) (view, error) {
	webhooks, err := listWebhooks(r)
	if err != nil {
		return view{}, err
	}
	index := slices.IndexFunc(webhooks, func(w webhook) bool { return w.ID == r.getParam("id") })
	if index < 0 {
		return view{}, apierror.New(apierror.NotFound, "Webhook not found. It may have been deleted already.")
	}
	return newConfirmation(confirmation{
		Title: "Delete this webhook?", Subject: webhooks[index].URL, Button: "Delete webhook", CancelLocation: "/webhooks",
		Consequence: "The endpoint receives no more events, and its pending deliveries are discarded. This cannot be undone.",
	}), nil
}

func deleteWebhook(r *request) (outcome, error) {
	err := r.mutate(`mutation ($id: ID!) { deleteWebhook(id: $id) { errors { ...Errors } } }`, variables{"id": r.getParam("id")}, nil)
	return redirectTo("/webhooks", "The webhook was deleted."), err
}
