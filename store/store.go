// Package store contains every Redis key and command of Foyer, with one struct per domain.
// It works alike on a single node, Sentinel and Cluster: keys.go determines which keys share
// a slot, and each change within a slot is one script in lua/. Changes that span slots are
// described in unique_index.go, relationship.go, team_membership.go, user_deletion.go,
// account_index.go, commit_marker.go, event_commit.go and migration.go.
//
// If Redis cannot serve a call, its error has the code apierror.Unavailable.
package store

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store/rdb"
)

// PersistencePolicy determines how Open treats a master that has no AOF and no replica.
type PersistencePolicy = rdb.PersistencePolicy

// The values of PersistencePolicy.
const (
	PersistenceUnchecked = rdb.PersistenceUnchecked
	PersistenceWarning   = rdb.PersistenceWarning
	PersistenceRequired  = rdb.PersistenceRequired
)

// ErrNotReplicated means that a change was made on the master, but no replica acknowledged it in time.
var ErrNotReplicated = rdb.ErrNotReplicated

// pollInterval is the interval at which a store reads the settings, the session cutoff and the data markers.
const pollInterval = time.Second

// Config configures a Store. Only URL is required.
type Config struct {
	URL           string
	Timeout       time.Duration // of one call, retries included
	SessionPolicy SessionPolicy
	Log           *slog.Logger
	// Now replaces Redis's clock, for tests.
	Now func() time.Time

	// IsServer makes Open wait for a Redis that is down or loading, and migrate older data.
	// The store then detects data loss, and is mutually exclusive with CopyTo.
	IsServer bool
	// ExcludesCopy makes a store without IsServer mutually exclusive with CopyTo.
	ExcludesCopy bool
	// IsCopyTarget accepts a Redis that contains an unfinished copy or has an older format.
	IsCopyTarget bool
	// IsReadOnly is for a process that only reads. Open then leaves an empty Redis empty.
	IsReadOnly  bool
	Persistence PersistencePolicy

	// IsBuiltIn is true if package redisproc runs the Redis at URL.
	IsBuiltIn bool

	// ObserveCall receives the duration of each round trip, and whether Redis was available.
	ObserveCall func(duration time.Duration, isAvailable bool)
}

// Store is a connection to Foyer's data. It and its domains are safe for concurrent use.
type Store struct {
	Users         *Users
	Sessions      *Sessions
	EmailTokens   *EmailTokens
	Tickets       *Tickets
	History       *History
	Relationships *Relationships
	Presence      *Presence
	Notifications *Notifications
	Terms         *Terms
	RecentPicks   *RecentPicks
	Stats         *Stats
	Teams         *Teams
	RateLimits    *RateLimits
	Secrets       *Secrets
	SigningKeys   *SigningKeys
	Events        *Events
	Webhooks      *Webhooks
	APIKeys       *APIKeys
	Console       *Console

	db           *rdb.Client
	log          *slog.Logger
	now          func() time.Time // the source of every time that is stored, or compared with a stored one
	settings     *settings
	cutoff       *sessionCutoff
	dataLoss     *dataLossDetector
	activity     *activityBuffer
	registration *processRegistration // nil unless the store excludes CopyTo

	stopTasks context.CancelFunc
	tasks     sync.WaitGroup
}

// Open connects to Redis, rejects a deployment that Foyer cannot use safely, and returns once the data
// has the current format. Only a server migrates older data, and only ctx bounds the duration of that.
func Open(ctx context.Context, cfg Config) (*Store, error) {
	return open(ctx, cfg, releasedMigrations)
}

func open(ctx context.Context, cfg Config, plan migrationPlan) (_ *Store, err error) {
	s := &Store{log: cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)), now: cfg.Now}
	s.db, err = rdb.Open(ctx, rdb.Config{
		URL:                cfg.URL,
		Keys:               keyScheme,
		Timeout:            cfg.Timeout,
		Log:                s.log,
		ShouldWaitForRedis: cfg.IsServer,
		Persistence:        cfg.Persistence,
		IsBuiltIn:          cfg.IsBuiltIn,
		Initialize:         func(ctx context.Context, db *rdb.Client) error { return s.initialize(ctx, db, cfg, plan) },
		ObserveCall:        cfg.ObserveCall,
		OnLowMemory:        func(usedBytes, maxBytes int64) { logLowMemory(s.log, usedBytes, maxBytes) },
	})
	if err != nil {
		return nil, err
	}
	if !cfg.IsCopyTarget && !s.settings.format.wasCurrentAtOpen {
		// A command must not migrate: that would disable the running servers, and prevent a rollback.
		if cfg.IsServer {
			err = (&migrator{db: s.db, log: s.log, plan: plan}).migrate(ctx)
		} else {
			err = errMigrationRequired
		}
		if err != nil {
			s.registration.close()
			_ = s.db.Close()
			return nil, err
		}
	}
	s.wireDomains(effectivePolicy{cfg.SessionPolicy, s.cutoff})
	s.startTasks(ctx, cfg.IsServer)
	return s, nil
}

// initialize is the store's part of a connection attempt, and runs again if that is retried.
func (s *Store) initialize(ctx context.Context, db *rdb.Client, cfg Config, plan migrationPlan) (err error) {
	defer func() {
		if err != nil {
			s.registration.close()
		}
	}()
	if cfg.IsServer || cfg.ExcludesCopy {
		if s.registration, err = registerServer(ctx, db, s.log); err != nil {
			return err
		}
	}
	s.settings = newSettings(db, &formatGuard{db: db, log: s.log, currentFormat: plan.getCurrentFormat(), isCopyTarget: cfg.IsCopyTarget, isReadOnly: cfg.IsReadOnly})
	s.dataLoss = &dataLossDetector{db: db, log: s.log, expectedMarkers: map[string]string{}}
	s.cutoff = newSessionCutoff(db)
	if err := s.settings.load(ctx); err != nil {
		return err
	}
	if err := s.cutoff.sync(ctx); err != nil || !cfg.IsServer {
		return err
	}
	// A Redis that rejects writes must still serve reads. checkMarkers retries.
	_ = s.dataLoss.addMarkers(ctx)
	return checkShardedPubSub(ctx, db, s.log)
}

func (s *Store) wireDomains(policy effectivePolicy) {
	if s.now == nil {
		s.now = s.db.Now
	}
	db, now := s.db, s.now
	s.Notifications = &Notifications{db: db}
	s.Presence = newPresence(db, now, policy)
	s.activity = &activityBuffer{db: db, presence: s.Presence}
	auth := &authorizer{db: db, now: now, policy: policy, activity: s.activity}
	s.Sessions = &Sessions{db: db, now: now, policy: policy, auth: auth, presence: s.Presence, notifications: s.Notifications}
	s.Relationships = &Relationships{db: db, now: now, presence: s.Presence, listLimits: defaultListLimits, isReadOnly: s.settings.format.isReadOnly}
	s.Tickets = &Tickets{db: db, now: now}
	s.EmailTokens = &EmailTokens{db: db, now: now}
	s.History = &History{db: db, now: now, auth: auth, settings: s.settings, importBatchSize: historyImportBatchSize, scanBatchSize: historyScanBatchSize}
	s.Terms = &Terms{db: db, now: now, keys: sharedKeyspace}
	s.RecentPicks = &RecentPicks{auth: auth}
	s.Stats = &Stats{db: db, now: now}
	s.Teams = &Teams{
		db: db, auth: auth, history: s.History, terms: s.Terms, relationships: s.Relationships,
		maxMembers: MaxTeamMembers, maxTeamsPerUser: MaxTeamsPerUser,
	}
	s.Users = &Users{
		db: db, now: now, auth: auth, uniqueIndex: &uniqueIndex{db: db}, index: newAccountIndex(db, now),
		sessions: s.Sessions, presence: s.Presence, relationships: s.Relationships, teams: s.Teams,
	}
	s.RateLimits = newRateLimits(db, now)
	s.Secrets = &Secrets{db: db}
	s.Console = &Console{db: db}
	s.SigningKeys = &SigningKeys{db: db, now: now}
	s.Events = newEvents(db, now)
	s.Webhooks = &Webhooks{db: db, now: now}
	s.APIKeys = &APIKeys{db: db, now: now}
}

func (s *Store) startTasks(ctx context.Context, isServer bool) {
	ctx, s.stopTasks = context.WithCancel(context.WithoutCancel(ctx))
	start := func(ctx context.Context, interval time.Duration, task func(context.Context) error) {
		s.tasks.Go(func() {
			periodic.Run(ctx, interval, func(ctx context.Context) {
				if err := task(ctx); err != nil {
					s.log.Log(ctx, apierror.GetLogLevel(ctx, err), "store background task failed", "error", err)
				}
			})
		})
	}
	start(ctx, activityFlushInterval, s.activity.flush)
	// These continue while formatGuard has disabled the client.
	start(rdb.BypassGate(ctx), pollInterval, s.settings.poll)
	if isServer {
		start(ctx, pollInterval, s.cutoff.sync)
		start(rdb.BypassGate(ctx), pollInterval, s.dataLoss.checkMarkers)
	}
	if s.registration != nil {
		start(ctx, pollInterval, s.registration.renew)
	}
}

// CheckHealth returns apierror.Unavailable unless the data has this store's format and every
// master accepts writes, has its data, and has memory for registrations and history writes.
func (s *Store) CheckHealth(ctx context.Context) error {
	switch err := s.db.CheckWritable(ctx); {
	case err != nil:
		return err
	case s.dataLoss.isDataLost.Load():
		return errDataLost
	case s.db.IsAnyMasterLowOnMemory():
		return errLowMemory
	}
	return nil
}

// Now returns the time of the clock from which stored times are taken.
func (s *Store) Now() time.Time { return s.now() }

// Close flushes buffered session activity and disconnects.
func (s *Store) Close() error {
	s.stopTasks()
	s.tasks.Wait()
	s.registration.close()
	_ = s.activity.flush(context.Background())
	return s.db.Close()
}
