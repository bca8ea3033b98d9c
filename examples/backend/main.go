// Command backend is the server of a small document workspace. It owns teams and documents, authenticates
// requests by Foyer's JWTs, and mirrors each change into Foyer. docs/backends.md describes its API and settings.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func main() {
	ctx := context.Background()
	foyerURL := cmp.Or(os.Getenv("FOYER_URL"), "http://127.0.0.1:8080")
	s, err := newServer(ctx, config{
		foyer:         foyerClient{url: foyerURL, apiKey: os.Getenv("FOYER_API_KEY")},
		issuer:        cmp.Or(os.Getenv("FOYER_PUBLIC_URL"), foyerURL),
		webhookSecret: os.Getenv("FOYER_WEBHOOK_SECRET"),
		databasePath:  cmp.Or(os.Getenv("BACKEND_DATABASE"), "backend-data.json"),
	})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", cmp.Or(os.Getenv("BACKEND_LISTEN"), "127.0.0.1:3000"))
	if err != nil {
		log.Fatalf("BACKEND_LISTEN: %v", err)
	}
	go func() {
		for now := range time.Tick(reconcileInterval) {
			if err := s.reconcileOutbox(ctx, now); err != nil {
				log.Printf("reconcile: %v", err)
			}
		}
	}()
	fmt.Printf("The example backend is ready on http://%s\n", listener.Addr())
	log.Fatal((&http.Server{Handler: s, ReadTimeout: 30 * time.Second}).Serve(listener))
}

type config struct {
	foyer                               foyerClient
	issuer, webhookSecret, databasePath string
}

type server struct {
	http.ServeMux
	db            *database
	foyer         foyerClient
	tokenVerifier *oidc.IDTokenVerifier
}

func newServer(ctx context.Context, c config) (*server, error) {
	db, err := openDatabase(c.databasePath)
	if err != nil {
		return nil, fmt.Errorf("BACKEND_DATABASE %s: %w", c.databasePath, err)
	}
	if err := c.foyer.configureCollection(ctx); err != nil {
		return nil, fmt.Errorf("configure collection %q (check FOYER_URL and FOYER_API_KEY): %w", collection, err)
	}
	// The key set is cached, and is fetched again only for a token that no cached key verifies.
	keys := oidc.NewRemoteKeySet(ctx, c.foyer.url+"/.well-known/jwks.json")
	verifier := oidc.NewVerifier(c.issuer, keys, &oidc.Config{ClientID: c.issuer, SupportedSigningAlgs: []string{oidc.ES256}})
	s := &server{db: db, foyer: c.foyer, tokenVerifier: verifier}

	s.addRoute("/", func(request) (any, error) { return nil, newNotFoundError("route") })
	s.addRoute("PUT /api/teams/{teamId}", s.putTeam)
	s.addRoute("PUT /api/teams/{teamId}/members/{id}", requireMember(s.putMember))
	s.addRoute("DELETE /api/teams/{teamId}/members/{id}", requireMember(s.deleteMember))
	s.addRoute("GET /api/teams/{teamId}/documents", requireMember(listDocuments))
	s.addRoute("GET /api/teams/{teamId}/documents/{id}", requireMember(getDocument))
	s.addRoute("PUT /api/teams/{teamId}/documents/{id}", requireMember(s.putDocument))
	s.addRoute("DELETE /api/teams/{teamId}/documents/{id}", requireMember(s.deleteDocument))
	if c.webhookSecret != "" {
		webhook, err := standardwebhooks.NewWebhook(c.webhookSecret)
		if err != nil {
			return nil, fmt.Errorf("FOYER_WEBHOOK_SECRET: %w", err)
		}
		s.HandleFunc("POST /webhook", s.newWebhookHandler(webhook))
	}
	return s, nil
}
