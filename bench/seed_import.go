package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/bench/harness"
	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/store"
)

// importUsers loads accounts and histories with the import commands of the server's own binary.
// No command creates sessions, so the binary must read those of this source tree's package store.
func (s *server) importUsers(ctx context.Context, data *dataset) error {
	type accountRow struct {
		user
		PasswordHash string `json:"passwordHash"`
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(rand.Text()), bcrypt.MinCost)
	if err != nil {
		return err
	}
	err = s.runImport(ctx, "accounts", func(writeRow func(any)) {
		for _, u := range data.users {
			writeRow(accountRow{u, string(hash)})
		}
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.createSessions(ctx, data) })
	if data.historyLength > 0 {
		group.Go(func() error {
			return s.runImport(ctx, "history", func(writeRow func(any)) {
				for userIndex, u := range data.users {
					for _, entry := range data.getHistory(userIndex) {
						entry.AccountID = u.ID
						writeRow(entry)
					}
				}
			})
		})
	}
	return group.Wait()
}

// runImport runs "foyer COMMAND import" on a JSON Lines file of the rows that writeRows produces.
func (s *server) runImport(ctx context.Context, command string, writeRows func(writeRow func(any))) error {
	file, err := os.Create(filepath.Join(s.Dir, command+".jsonl"))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	writer := bufio.NewWriter(file)
	writeRows(func(row any) { _, _ = writer.Write(append(harness.MustMarshalJSON(row), '\n')) }) // Flush returns the first error.
	if err := errors.Join(writer.Flush(), file.Close()); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, s.BinaryPath, command, "import", "--redis-url", s.redisURL, file.Name())
	cmd.Dir = s.Dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s import: %w: %s", command, err, output)
	}
	return nil
}

func (s *server) createSessions(ctx context.Context, data *dataset) error {
	// The server applies its own policy to these sessions.
	policy := store.SessionPolicy{IdleTimeout: 24 * time.Hour, Lifetime: 24 * time.Hour, PresenceTimeout: 90 * time.Second, MaxPerUser: 1}
	db, err := store.Open(ctx, store.Config{URL: s.redisURL, Timeout: time.Minute, SessionPolicy: policy})
	if err != nil {
		return err
	}
	defer db.Close()
	return forEachUser(ctx, data, func(userIndex int) error {
		userID := data.users[userIndex].ID
		token, sessionID := session.GenerateToken(userID)
		s.tokens[userIndex] = token
		return db.Sessions.Create(ctx, &store.User{ID: userID}, store.NewSession{ID: sessionID, Addr: netip.MustParseAddr("192.0.2.1"), Methods: store.MethodPassword})
	})
}
