package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/foyer/foyer/bench/corpus"
)

// StartFoyer runs Foyer with a random admin key, on its built-in Redis if redisURL is empty.
// It appends extraArgs to the command line.
func (s *Server) StartFoyer(ctx context.Context, redisURL string, extraArgs ...string) error {
	s.AdminKey = rand.Text() + rand.Text()
	// Trusting loopback as a proxy gives each registration its own client IP for rate limiting.
	args := []string{"--redis-url", redisURL, "--data-dir", filepath.Join(s.Dir, s.Name+"-data"),
		"--admin-key", s.AdminKey, "--trusted-proxies", "127.0.0.1/32"}
	return s.BuildAndStart(ctx, ".", append(args, extraArgs...)...)
}

// PutTerms adds terms to the default collection of Foyer, the baseline or Mercurius.
func (s *Server) PutTerms(ctx context.Context, terms []corpus.Term) error {
	const putTermsMutation = `mutation($v: [TermInput!]!) { putTerms(terms: $v) { errors { message } } }`
	for batch := range slices.Chunk(terms, 10_000) {
		if _, err := s.Post(ctx, s.AdminKey, EncodeQuery(putTermsMutation, batch)); err != nil {
			return fmt.Errorf("putTerms: %w", err)
		}
	}
	return nil
}
