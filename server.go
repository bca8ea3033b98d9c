// Foyer gives SPA and mobile apps accounts, sessions, recent operations,
// autocomplete, presence and IP geolocation, over GraphQL and on Redis.
package main

import (
	"context"
	_ "embed"
	"os"
	"os/signal"
	"syscall"

	"github.com/foyer/foyer/internal/app"
	"github.com/foyer/foyer/internal/cli"
)

//go:embed schema.graphqls
var schema string

func main() {
	app.TuneGC()

	// The first signal starts a graceful shutdown; a second one terminates the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	os.Exit(cli.Run(ctx, os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Schema: schema}))
}
