-- Changes fields of a user who has expectedFields. If the user is then disabled, it ends every session.
-- Returns {activityUpdated, status, user hash, ended session IDs}, or nil if not authorized.
-- The status is STATUS_OK or STATUS_PRECONDITION_FAILED.
--#include authorize.lua
--#include end_sessions.lua
--#include user_fields.lua
--#include commit_markers.lua
local result = runIdempotent(function()
  local activityUpdated = authorize()
  if not activityUpdated then
    return nil
  end
  if not hasFields(userKey, expectedFields) then
    return {activityUpdated, STATUS_PRECONDITION_FAILED, {}}
  end
  if not hasFields(userKey, fields) then
    setFields(userKey, fields)
    setCommitMarkers(commitMarkerKeys)
  end
  return {activityUpdated, STATUS_OK, redis.call('HEXISTS', userKey, FIELD_DISABLED) == 1 and endSessions(sessionsKey) or {}}
end)
-- The user is read outside runIdempotent, so that the idempotency key contains no personal data.
return result and {result[1], result[2], redis.call('HGETALL', userKey), result[3]}
