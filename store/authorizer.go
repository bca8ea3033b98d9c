package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// Errors of calls that take a UserRef.
var (
	ErrUnauthenticated = apierror.New(apierror.Unauthenticated, "authentication required")
	ErrUserNotFound    = apierror.New(apierror.NotFound, "account not found")
)

// UserRef identifies the user that a call operates on, and what authorizes the call.
// It is a SessionRef or a TrustedUser; any other value yields ErrUnauthenticated.
type UserRef interface {
	GetUserID() string
	isUserRef()
}

// SessionRef identifies a session that has not been checked yet. The script or pipeline that does a call's
// work also checks the session, so the check costs no round trip and cannot go stale before a
// write. An invalid SessionRef, such as the zero value, yields ErrUnauthenticated.
type SessionRef struct {
	UserID    string
	SessionID SessionID
}

// TrustedUser is the ID of a user on whose data the caller is already authorized to operate.
// No session is checked. An ID that no user has yields ErrUserNotFound.
type TrustedUser string

// GetUserID implements UserRef.
func (r SessionRef) GetUserID() string { return r.UserID }

// GetUserID implements UserRef.
func (u TrustedUser) GetUserID() string { return string(u) }

func (SessionRef) isUserRef()  {}
func (TrustedUser) isUserRef() {}

func (r SessionRef) isWellFormed() bool {
	return len(r.SessionID) == SessionIDSize && IsValidUserID(r.UserID)
}

// caller is a UserRef in a form that scripts accept. Its zero value is never authorized.
type caller struct {
	SessionRef      // without SessionID if isTrusted
	isTrusted  bool // only for a TrustedUser
}

// newCaller tests for the exact types, because a pointer to a SessionRef, or a struct that embeds one, is a UserRef too.
func newCaller(ref UserRef) caller {
	switch ref := ref.(type) {
	case SessionRef:
		return caller{SessionRef: ref}
	case TrustedUser:
		return caller{UserID: string(ref), isTrusted: true}
	default:
		return caller{}
	}
}

// validate returns an error if c cannot be authorized, whatever Redis contains.
func (c caller) validate() error {
	if c.isTrusted && IsValidUserID(c.UserID) || c.isWellFormed() {
		return nil
	}
	return c.getRejectionError()
}

func (c caller) getRejectionError() error {
	if c.isTrusted {
		return ErrUserNotFound
	}
	return ErrUnauthenticated
}

// authParams are the parameters of lua/lib/authorize.lua, which authorizer.eval binds.
var authParams = rdb.Join(rdb.Keys("userKey"), sessionParams, rdb.Strings("sessionID"), rdb.Bools("isTrusted"))

var checkSessionScript = loadScript("sessions/check", authParams)

// authorizer runs scripts and plain reads on behalf of a caller.
type authorizer struct {
	db       *rdb.Client
	now      func() time.Time
	policy   effectivePolicy
	activity *activityBuffer
	verified verifiedSessions
}

// eval runs a script that has authParams. The script must reply nil if authorize() rejects
// the caller, and otherwise an array of replyLength that starts with the result of authorize().
func (a *authorizer) eval(ctx context.Context, c caller, call *rdb.Call, replyLength int) rdb.Reply {
	if err := c.validate(); err != nil {
		return rdb.NewErrorReply(err)
	}
	now := a.now()
	a.policy.bindSessionParams(call, c.UserID, now).
		Key("userKey", userKey(c.UserID)).
		Arg("sessionID", string(c.SessionID)).
		Arg("isTrusted", c.isTrusted)
	reply := a.db.Eval(ctx, call).MapNil(c.getRejectionError()).Tuple(replyLength)
	if isActivityUpdated := reply.At(0).Bool(); isActivityUpdated {
		a.activity.record(c.SessionRef, now)
	}
	if reply.Err() == nil && !c.isTrusted {
		a.verified.record(c.SessionID, now)
	}
	return reply
}

// read runs reads of keys in the caller's slot, and returns the caller's session, which is zero for a TrustedUser.
// It counts as activity. It takes one round trip, and a second if the activity is due:
// once per ActivityInterval, or every time while Redis rejects writes.
func (a *authorizer) read(ctx context.Context, c caller, reads ...redis.Cmder) (Session, error) {
	session, isActivityDue, err := a.readWithoutActivityUpdate(ctx, c, reads...)
	if isActivityDue {
		err = a.eval(ctx, c, checkSessionScript.NewCall(), 1).Err()
	}
	return session, err
}

// readWithoutActivityUpdate is the first round trip of read. It runs no script.
//
// The reads are not atomic, so the caller is checked after them. An ended session never becomes
// valid again, so whatever they returned was stored while the session was valid.
func (a *authorizer) readWithoutActivityUpdate(ctx context.Context, c caller, reads ...redis.Cmder) (_ Session, isActivityDue bool, _ error) {
	if err := c.validate(); err != nil {
		return Session{}, false, err
	}
	if c.isTrusted {
		key := userKey(c.UserID)
		exists := redis.NewBoolCmd(ctx, "exists", key)
		if err := a.db.SendReads(ctx, key, reads, exists); err != nil || exists.Val() {
			return Session{}, false, err
		}
		return Session{}, false, ErrUserNotFound
	}
	session, now, err := a.readSession(ctx, c.SessionRef, reads)
	if err != nil {
		return Session{}, false, err
	}
	a.verified.record(c.SessionID, now)
	return session, !now.Before(session.LastSeenAt.Add(a.policy.ActivityInterval())), nil
}

// readSession runs reads, and then reads a session. It returns ErrUnauthenticated unless that is valid at checkedAt.
func (a *authorizer) readSession(ctx context.Context, ref SessionRef, reads []redis.Cmder) (_ Session, checkedAt time.Time, _ error) {
	key := sessionsKey(ref.UserID)
	record := redis.NewStringCmd(ctx, "hget", key, string(ref.SessionID))
	if err := a.db.SendReads(ctx, key, reads, record); err != nil {
		return Session{}, time.Time{}, err
	}
	now := a.now()
	if session, _ := a.policy.decodeSession(ref.SessionID, record.Val()); session.ExpiresAt.After(now) {
		return session, now, nil
	}
	return Session{}, now, ErrUnauthenticated
}
