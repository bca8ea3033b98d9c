#!lua flags=allow-oom
-- Ends all of the user's sessions except the caller's if revokesOthers, and otherwise targetID.
-- Returns {activityUpdated, ended session IDs}, or nil if not authorized.
--#include authorize.lua
--#include end_sessions.lua
--#include commit_markers.lua
return runIdempotent(function()
  local activityUpdated = authorize()
  if not activityUpdated then
    return nil
  end
  local endedIDs
  if revokesOthers then
    endedIDs = endSessions(sessionsKey, sessionID)
  else
    endedIDs = redis.call('HDEL', sessionsKey, targetID) == 1 and {targetID} or {}
  end
  if #endedIDs > 0 and endedIDs[1] ~= sessionID then
    -- A compare-and-set that a revoked session has in flight must fail, and check that session again.
    redis.call('HINCRBY', userKey, FIELD_REVISION, 1)
    setCommitMarkers(commitMarkerKeys)
  end
  return {activityUpdated, endedIDs}
end)
