package main

import (
	"encoding/json/v2"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
)

var uuidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

type team struct {
	Name      string
	MemberIDs []string // in order of joining; the first is the owner
}

func (t team) hasMember(accountID string) bool { return slices.Contains(t.MemberIDs, accountID) }
func (t team) isOwner(accountID string) bool   { return slices.Index(t.MemberIDs, accountID) == 0 }

type documentSummary struct {
	ID     string `json:"id"`
	TeamID string `json:"teamId"`
	Title  string `json:"title"`
}

type document struct {
	documentSummary
	Text string `json:"text"`
}

// state is immutable once it is committed: change a clone.
type state struct {
	Teams     map[string]team
	Documents map[string]document
	Outbox    []outboxEntry
}

func (s *state) clone() *state {
	return &state{maps.Clone(s.Teams), maps.Clone(s.Documents), slices.Clone(s.Outbox)}
}

func (s *state) removeMember(teamID, accountID string) {
	t := s.Teams[teamID]
	t.MemberIDs = slices.DeleteFunc(slices.Clone(t.MemberIDs), func(id string) bool { return id == accountID })
	s.Teams[teamID] = t
}

// database is a JSON file that substitutes for the app's database. Only one process may open it.
type database struct {
	path     string
	snapshot atomic.Pointer[state]
	// writeMu is held from a write's authorization until Foyer has responded, so that both apply writes
	// in the same order. With an SQL database, lock the team's row instead.
	writeMu sync.Mutex
}

func openDatabase(path string) (*database, error) {
	db, loaded := &database{path: path}, &state{Teams: map[string]team{}, Documents: map[string]document{}}
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, loaded)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return db, db.commit(loaded)
}

// commit replaces the file atomically, and then the snapshot.
func (db *database) commit(next *state) error {
	file, err := os.OpenFile(db.path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(file, next), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), db.path); err != nil {
		return err
	}
	db.snapshot.Store(next)
	return nil
}
