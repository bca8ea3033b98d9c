// Package cli is the foyer command: it parses flags, and runs the server or a data command.
package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/event"
)

// Env is the process environment of a command.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Schema         string // the contents of schema.graphqls
	// Now replaces the server's clock, which is Redis's by default.
	Now func() time.Time
	// RequestTimeout, unless it is 0, replaces the time limit of a user's request.
	RequestTimeout time.Duration
}

type commandLine struct {
	ShowVersion kong.VersionFlag `name:"version" env:"-" hidden:""`

	Serve    serveCommand    `cmd:"" default:"withargs" help:"Run the server. This is the default."`
	Terms    termsCommand    `cmd:"" help:"Import, export and prune the terms of autocomplete."`
	Accounts accountsCommand `cmd:"" help:"Import and export accounts, with their password hashes."`
	Keys     keysCommand     `cmd:"" help:"Rotate the keys that sign JWTs."`
	Secrets  secretsCommand  `cmd:"" help:"Re-encrypt the stored secrets with a new --secret-key."`
	APIKeys  apiKeysCommand  `cmd:"" name:"api-keys" help:"Create, list and revoke API keys."`
	History  historyCommand  `cmd:"" help:"Import and export the histories of accounts."`
	Mail     mailCommand     `cmd:"" help:"Write the built-in mail templates, and preview your own."`
	Copy     copyCommand     `cmd:"" help:"Copy all data to another Redis. Stop the servers first."`
	Version  versionCommand  `cmd:"" help:"Print the version."`
}

const description = `Accounts, sessions, history, autocomplete and presence for apps, over GraphQL and on Redis.

Run foyer with no arguments and open the address that it prints. "foyer serve --help" lists the server's flags; each can also be set by its FOYER_ variable.`

// Exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
)

// Run runs one command until it completes or ctx is done, and returns its exit status.
func Run(ctx context.Context, args []string, env Env) int {
	var isExitRequested bool
	parser := kong.Must(new(commandLine),
		kong.Name("foyer"),
		kong.Description(description),
		kong.DefaultEnvars("FOYER"),
		kong.Writers(env.Stdout, env.Stderr),
		kong.Exit(func(int) { isExitRequested = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(env),
		kong.Vars{"version": formatVersionLine(), "scopes": strings.Trim(fmt.Sprint(auth.Scopes), "[]")},
	)
	command, err := parser.Parse(args)
	if isExitRequested {
		return 0
	}
	if err != nil {
		fmt.Fprintf(env.Stderr, "foyer: %v\nRun \"foyer --help\" for the commands and their flags.\n", err)
		return exitUsage
	}
	if _, isServer := command.Selected().Target.Addr().Interface().(*serveCommand); !isServer {
		command.BindTo(event.WithActor(ctx, event.CLI), (*context.Context)(nil))
	}
	if err := command.Run(); err != nil {
		fmt.Fprintln(env.Stderr, "foyer:", err)
		return exitFailure
	}
	return 0
}
