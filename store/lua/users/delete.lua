#!lua flags=allow-oom
-- Deletes ownedKeys, if the user exists and still has credentialVersion, revision and displayName. This is
-- the commit point of a deletion: from here, the user's unique index entries are stale.
-- It stores deletionMarker unless that is ''.
-- Returns the ended session IDs, or nil if the precondition fails.
--#include end_sessions.lua
--#include commit_markers.lua
return runIdempotent(function()
  local username, storedVersion, storedRevision, storedDisplayName = unpack(
    redis.call('HMGET', userKey, FIELD_USERNAME, FIELD_CREDENTIAL_VERSION, FIELD_REVISION, FIELD_DISPLAY_NAME))
  if not username or tonumber(storedVersion or 0) ~= credentialVersion or tonumber(storedRevision or 0) ~= revision
    or (storedDisplayName or '') ~= displayName then
    return nil
  end
  local endedIDs = endSessions(sessionsKey)
  redis.call('UNLINK', unpack(ownedKeys))
  if deletionMarker ~= '' then
    redis.call('SET', deletionMarkerKey, deletionMarker)
  end
  setCommitMarkers(commitMarkerKeys)
  return endedIDs
end)
