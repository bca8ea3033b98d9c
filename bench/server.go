package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/foyer/foyer/bench/harness"
)

// Server names. The -previous flag adds serverPrevious, and -servers accepts the others.
const (
	serverNull        = "nullserver"
	serverBaseline    = "baseline"
	serverMercurius   = "mercurius"
	serverFoyer       = "foyer"
	serverBuiltIn     = "built-in"
	serverPrevious    = "previous"
	serverMeilisearch = "meilisearch"
)

var errSkipped = errors.New("skipped")

// meilisearchSettings disables the features that prefix completion by weight does not need.
const meilisearchSettings = `{
	"searchableAttributes": ["text"],
	"rankingRules": ["weight:desc"],
	"typoTolerance": {"enabled": false},
	"pagination": {"maxTotalHits": 10}
}`

// server is a benchmarked process and its users.
type server struct {
	harness.Server
	extraArgs []string // for Foyer
	redisURL  string   // empty unless the server has an external Redis
	tokens    []string // session tokens, by user index
}

func (s *server) isFoyer() bool {
	return s.Name == serverFoyer || s.Name == serverBuiltIn || s.Name == serverPrevious
}

// getWarmUpSeconds returns the duration of the untimed run of each operation. V8 needs several seconds to optimize.
func (s *server) getWarmUpSeconds() int {
	if s.Name == serverMercurius {
		return 6
	}
	return 1
}

// start runs the server on loopback and seeds it with data.
func (s *server) start(ctx context.Context, data *dataset) (err error) {
	switch s.Name {
	case serverNull:
		// Dummy tokens give its requests an Authorization header, like those to the other servers.
		s.tokens = generateTokens(len(data.users))
		return s.BuildAndStart(ctx, "./bench/nullserver")
	case serverMeilisearch:
		if data.terms == nil {
			return fmt.Errorf("%w: -operations includes no complete operation", errSkipped)
		}
		if err = s.StartMeilisearch(ctx, meilisearchSettings, data.terms); errors.Is(err, exec.ErrNotFound) {
			return fmt.Errorf("%w: %w", errSkipped, err)
		}
		return err
	case serverBaseline, serverMercurius, serverFoyer, serverBuiltIn, serverPrevious:
	default:
		return errors.New("-servers: unknown server")
	}

	if s.Name != serverBuiltIn {
		if s.redisURL, err = s.StartRedis(ctx); err != nil {
			return err
		}
	}
	if s.Name == serverMercurius {
		if s.BinaryPath, err = filepath.Abs("bench/mercurius/main.ts"); err != nil {
			return err
		}
	}
	if s.isFoyer() {
		// No measured operation hashes a password, so the minimum cost only shortens seeding.
		err = s.StartFoyer(ctx, s.redisURL, append([]string{"--password-hash=bcrypt", "--bcrypt-cost=4"}, s.extraArgs...)...)
	} else {
		err = s.BuildAndStart(ctx, "./bench/"+s.Name, "--redis-url", s.redisURL, "--allowed-origins", appOrigin)
	}
	if err != nil {
		return err
	}
	return s.seedData(ctx, data)
}

func generateTokens(count int) []string {
	tokens := make([]string, count)
	for i := range tokens {
		tokens[i] = rand.Text()
	}
	return tokens
}
