package redisproc

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Under appendfsync always, Redis exits when it cannot write the AOF. So on a full disk it runs read-only: with
// min-replicas-to-write 1 and no replica, it rejects each write with NOREPLICAS. It still appends expired keys to the
// AOF, and appendfsync everysec lets it survive the failure of those writes.

type configParameter struct{ name, value string }

// getWriteSettings returns the settings of the read-only or the writable mode. Applying them in order ensures that no
// client write is accepted under a weaker fsync policy than Config.Fsync.
func (s *Server) getWriteSettings(isReadOnly bool) []configParameter {
	if isReadOnly {
		return []configParameter{{"min-replicas-to-write", "1"}, {"appendfsync", "everysec"}}
	}
	return []configParameter{{"appendfsync", s.config.Fsync}, {"min-replicas-to-write", "0"}}
}

var errAOFWrite = errors.New("a write to the AOF failed")

// updateWriteMode makes Redis read-only while the disk is full, and writable otherwise.
func (s *Server) updateWriteMode(ctx context.Context, client *redis.Client, status persistenceStatus) error {
	diskErr := errAOFWrite
	if status.hasWriteFailed {
		releaseReserve(s.dir.path)
	} else {
		diskErr = updateReserve(s.dir.path)
	}
	settings := s.getWriteSettings(diskErr != nil)
	if slices.Equal(settings, s.writeSettings) {
		return nil
	}
	s.writeSettings = nil // unknown if a command fails
	for _, setting := range settings {
		if err := client.ConfigSet(ctx, setting.name, setting.value).Err(); err != nil {
			return err
		}
	}
	s.recordWriteMode(diskErr)
	return nil
}

// recordWriteMode logs a change of mode. diskErr is the cause of read-only mode, or nil if Redis is writable.
func (s *Server) recordWriteMode(diskErr error) {
	switch {
	case diskErr != nil && !s.isReadOnly:
		s.config.Log.Error("the disk is full: the built-in Redis is read-only until there is free space", "directory", s.dir.path, "cause", diskErr)
	case diskErr == nil && s.isReadOnly:
		s.config.Log.Info("the disk has free space: the built-in Redis accepts writes again")
	}
	s.isReadOnly = diskErr != nil
	s.writeSettings = s.getWriteSettings(s.isReadOnly)
}
