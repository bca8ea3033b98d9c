package rdb

import (
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// transientErrorPrefixes are the error replies of a Redis that is running but temporarily unable to serve.
var transientErrorPrefixes = []string{
	"LOADING", "BUSY ", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "MOVED", "ASK ",
	"NOREPLICAS", "NOAUTH", "WRONGPASS", "max number of clients",
}

func isTransientReply(err error) bool {
	return slices.ContainsFunc(transientErrorPrefixes, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// isClusterRedirect reports whether a cluster rejected a command because its slot is moving to another node.
func isClusterRedirect(err error) bool {
	return redis.HasErrorPrefix(err, "TRYAGAIN") || redis.HasErrorPrefix(err, "ASK ") || redis.HasErrorPrefix(err, "MOVED")
}

// wrapUnavailable wraps err in apierror.Unavailable if the state of Redis or of the network
// caused it. Any other error is a bug in the call, and is returned unchanged.
func wrapUnavailable(err error) error {
	if err == nil || IsNil(err) || apierror.HasCode(err, apierror.Unavailable) {
		return err
	}
	_, isReply := errors.AsType[redis.Error](err)
	message := "the database is unavailable; try again"
	switch {
	case redis.HasErrorPrefix(err, "OOM"):
		message = "the database is out of memory: writes are rejected"
	case redis.HasErrorPrefix(err, "MISCONF"):
		message = "the database cannot write to its disk: writes are rejected"
	case isReply && !isTransientReply(err):
		return err
	}
	return &apierror.Error{Code: apierror.Unavailable, Message: message, Cause: err}
}

// IsNil reports whether err is a nil reply, as for a missing key or field.
func IsNil(err error) bool { return errors.Is(err, redis.Nil) }

// IgnoreNil returns nil for a nil reply, and otherwise err.
func IgnoreNil(err error) error {
	if IsNil(err) {
		return nil
	}
	return err
}

// IgnoreOOM returns nil for an OOM reply, and otherwise err. Redis 8 rejects subscriptions at maxmemory.
func IgnoreOOM(err error) error {
	if redis.IsOOMError(err) {
		return nil
	}
	return err
}

// IsUnsupported reports whether Redis lacks the command, or denies it to this user.
func IsUnsupported(err error) bool {
	_, isReply := errors.AsType[redis.Error](err)
	return isReply && !IsNil(err) && !isTransientReply(err) && !redis.IsOOMError(err)
}
