package store

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// sessionParams are the parameters of lua/lib/session.lua, which effectivePolicy.bindSessionParams binds.
var sessionParams = rdb.Join(rdb.Keys("sessionsKey"), rdb.Strings("sessionClock"))

var (
	createSessionScript = loadScript("sessions/create", sessionParams, rdb.Idempotent, rdb.Keys("userKey"),
		rdb.Strings("sessionID", "record", "networkDigest"), rdb.StringLists("passwordFields"), rdb.Numbers("credentialVersion", "maxSessions"), rdb.Bools("isMultiFactor"))
	setSessionDetailsScript = loadScript("sessions/set_details", authParams, rdb.Strings("details"), rdb.Numbers("credentialVersion"))
	revokeSessionScript     = loadScript("sessions/revoke", authParams, rdb.Idempotent, commitMarkerParams, rdb.Bools("revokesOthers"), rdb.Strings("targetID"))
)

// ErrCredentialsChanged means that the user's password or email changed, or the user
// was deleted or disabled, between a credential check and the write that depended on it.
var ErrCredentialsChanged = errors.New("the account's credentials have changed")

// SessionPolicy limits sessions. A change also applies to existing sessions.
type SessionPolicy struct {
	IdleTimeout     time.Duration
	Lifetime        time.Duration
	PresenceTimeout time.Duration
	MaxPerUser      int
}

// ActivityInterval is the minimum time between two updates of a session's last activity.
func (p SessionPolicy) ActivityInterval() time.Duration {
	return min(p.IdleTimeout, p.PresenceTimeout) / 3
}

// maxIdleTime is the time after which an unused session has expired by either limit.
func (p SessionPolicy) maxIdleTime() time.Duration { return min(p.IdleTimeout, p.Lifetime) }

// effectivePolicy is everything that decides whether a stored session is valid.
type effectivePolicy struct {
	SessionPolicy
	cutoff *sessionCutoff
}

// getMaxEndedCreationTime returns the time at or before which a session that was created has ended, whatever its activity.
func (p effectivePolicy) getMaxEndedCreationTime(now time.Time) time.Time {
	return time.UnixMilli(max(now.Add(-p.Lifetime).UnixMilli(), p.cutoff.millis.Load()))
}

// sessionClockFormat packs five values in one argument, which Lua decodes faster than five decimal strings.
const sessionClockFormat = millisFormat + millisFormat + millisFormat + millisFormat + millisFormat

func (p effectivePolicy) bindSessionParams(call *rdb.Call, userID string, now time.Time) *rdb.Call {
	sessionClock := appendMillis(make([]byte, 0, 5*millisSize),
		now.UnixMilli(), p.maxIdleTime().Milliseconds(), p.Lifetime.Milliseconds(), p.ActivityInterval().Milliseconds(), p.cutoff.millis.Load())
	return call.Key("sessionsKey", sessionsKey(userID)).Arg("sessionClock", sessionClock)
}

// SessionID is the first SessionIDSize bytes of a session token's digest.
type SessionID string

// SessionIDSize is the length of every SessionID.
const SessionIDSize = 16

// Session is one signed-in device.
type Session struct {
	ID         SessionID
	CreatedAt  time.Time
	LastSeenAt time.Time
	ExpiresAt  time.Time
	Addr       netip.Addr
	Device     string

	LoginMethods AuthMethods
	// LastAuthentication is the login, or a later reauthentication. A session of format 1 has none.
	LastAuthentication Authentication
}

// Authentication is an occasion on which a user proved their identity.
type Authentication struct {
	Methods AuthMethods
	Time    time.Time
}

// MaxKnownNetworks is the maximum number of digests in User.KnownNetworkDigests.
const MaxKnownNetworks = 32

// NewSession contains what a successful login writes.
type NewSession struct {
	ID      SessionID
	Addr    netip.Addr
	Device  string
	Methods AuthMethods

	NetworkDigest string // moves to the front of User.KnownNetworkDigests, unless empty
	PasswordHash  string // replaces User.PasswordHash, unless empty
}

// Sessions stores sessions.
type Sessions struct {
	db            *rdb.Client
	now           func() time.Time
	policy        effectivePolicy
	auth          *authorizer
	presence      *Presence
	notifications *Notifications
}

// Create starts a session for user, which is as it was read for the credential check. If the user has
// since been disabled or deleted, has a new CredentialVersion, or has TOTP and session lacks a second factor,
// it returns ErrCredentialsChanged. Beyond SessionPolicy.MaxPerUser, it ends the least recently used sessions.
func (s *Sessions) Create(ctx context.Context, user *User, session NewSession) error {
	ref, now := SessionRef{user.ID, session.ID}, s.now()
	if !ref.isWellFormed() {
		return ErrUnauthenticated
	}
	// Even if the clock has not passed the cutoff, as after a failover, a new session is valid.
	createdAt := time.UnixMilli(max(now.UnixMilli(), s.policy.cutoff.millis.Load()+1))
	// The session is indexed first, so that no crash leaves one that the sweep cannot find.
	if err := s.addToIndexes(ctx, ref, createdAt); err != nil {
		return err
	}
	record := encodeSession(Session{
		CreatedAt: createdAt, LastSeenAt: createdAt, Addr: session.Addr, Device: session.Device,
		LoginMethods: session.Methods, LastAuthentication: Authentication{session.Methods, now},
	})
	var passwordFields []string
	if session.PasswordHash != "" {
		passwordFields = encodePasswordHash(session.PasswordHash)
	}
	call := s.policy.bindSessionParams(createSessionScript.NewCall(), user.ID, now).
		Key("userKey", userKey(user.ID)).
		Arg("sessionID", string(session.ID)).
		Arg("record", record).
		Arg("isMultiFactor", session.Methods.IsMultiFactor()).
		Arg("networkDigest", session.NetworkDigest).
		StringList("passwordFields", passwordFields).
		Arg("credentialVersion", user.CredentialVersion).
		Arg("maxSessions", s.policy.MaxPerUser)
	reply := s.db.Eval(ctx, call).MapNil(ErrCredentialsChanged)
	endedIDs, err := reply.Texts(), reply.Err()
	switch {
	case errors.Is(err, ErrCredentialsChanged):
		s.cleanUpEnded(ctx, user.ID, []string{string(session.ID)})
	case err == nil:
		_ = s.presence.refresh(ctx, user.ID)
		s.cleanUpEnded(ctx, user.ID, endedIDs)
	}
	return err
}

// Check returns ErrUnauthenticated unless ref is an unexpired session. It counts as activity.
func (s *Sessions) Check(ctx context.Context, ref SessionRef) error {
	_, err := s.auth.read(ctx, caller{SessionRef: ref})
	return err
}

// Get returns an unexpired session, or ErrUnauthenticated. It does not count as activity.
func (s *Sessions) Get(ctx context.Context, ref SessionRef) (Session, error) {
	if !ref.isWellFormed() {
		return Session{}, ErrUnauthenticated
	}
	session, _, err := s.auth.readSession(ctx, ref, nil)
	return session, err
}

// GetTTL returns the time until the session expires if it stays idle, or ErrUnauthenticated.
// It does not count as activity.
func (s *Sessions) GetTTL(ctx context.Context, ref SessionRef) (time.Duration, error) {
	session, err := s.Get(ctx, ref)
	if err != nil {
		return 0, err
	}
	return max(session.ExpiresAt.Sub(s.now()), time.Millisecond), nil
}

// UpdateAuthentication applies update to a session's LastAuthentication.
// It returns ErrCredentialsChanged unless the user still has credentialVersion.
func (s *Sessions) UpdateAuthentication(ctx context.Context, ref SessionRef, credentialVersion int64, update func(*Authentication)) error {
	session, err := s.Get(ctx, ref)
	if err != nil {
		return err
	}
	update(&session.LastAuthentication)
	call := setSessionDetailsScript.NewCall().Arg("details", encodeSession(session)[sessionTimesSize:]).Arg("credentialVersion", credentialVersion)
	reply := s.auth.eval(ctx, caller{SessionRef: ref}, call, 2)
	if reply.At(1).Enum(statusOK, statusPreconditionFailed) == statusPreconditionFailed {
		return ErrCredentialsChanged
	}
	return reply.Err()
}

// Revoke ends the session targetID of ref's user, and reports whether it existed.
func (s *Sessions) Revoke(ctx context.Context, ref SessionRef, targetID SessionID) (bool, error) {
	endedCount, err := s.revoke(ctx, ref, revokeSessionScript.NewCall().Arg("revokesOthers", false).Arg("targetID", string(targetID)), nil)
	return endedCount > 0, err
}

// RevokeOthers ends all sessions of ref's user, except ref if it is a SessionRef. It sets markers only if there was one to end.
func (s *Sessions) RevokeOthers(ctx context.Context, ref UserRef, markers ...CommitMarker) error {
	_, err := s.revoke(ctx, ref, revokeSessionScript.NewCall().Arg("revokesOthers", true).Arg("targetID", ""), markers)
	return err
}

func (s *Sessions) revoke(ctx context.Context, ref UserRef, call *rdb.Call, markers []CommitMarker) (endedCount int, err error) {
	c := newCaller(ref)
	markerKeys, err := getCommitMarkerKeys(c.UserID, markers)
	if err != nil {
		return 0, err
	}
	reply := s.auth.eval(ctx, c, call.KeyList("commitMarkerKeys", markerKeys).WaitForReplica(), 2)
	endedIDs := reply.At(1).Texts()
	if !isApplied(reply.Err()) {
		return 0, reply.Err()
	}
	s.cleanUpEnded(ctx, c.UserID, endedIDs)
	return len(endedIDs), reply.Err()
}

// cleanUpEnded must follow every script that ends sessions. It ignores failures,
// because the sessions are already invalid and the sweep removes their index entries.
func (s *Sessions) cleanUpEnded(ctx context.Context, userID string, sessionIDs []string) {
	if len(sessionIDs) == 0 {
		return
	}
	ctx = context.WithoutCancel(ctx)
	ended := make([]SessionRef, len(sessionIDs))
	for i, id := range sessionIDs {
		ended[i] = SessionRef{userID, SessionID(id)}
	}
	s.notifications.publishSessionsEnded(ctx, ended)
	_, _ = removeFromSessionIndexes(ctx, s.db.Pipeline(), ended)
	_ = s.presence.refresh(ctx, userID)
}

// List returns a user's unexpired sessions, the most recently used first.
func (s *Sessions) List(ctx context.Context, userID string) ([]Session, error) {
	records, err := s.db.GetHash(ctx, sessionsKey(userID))
	if err != nil {
		return nil, err
	}
	now := s.now()
	var sessions []Session
	for id, record := range records {
		if session, ok := s.policy.decodeSession(SessionID(id), record); ok && session.ExpiresAt.After(now) {
			sessions = append(sessions, session)
		}
	}
	slices.SortFunc(sessions, func(a, b Session) int {
		return cmp.Or(b.LastSeenAt.Compare(a.LastSeenAt), cmp.Compare(a.ID, b.ID))
	})
	return sessions, nil
}
