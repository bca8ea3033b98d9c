-- Replaces the details of the caller's session record, if the user still has credentialVersion.
-- Returns {activityUpdated, STATUS_OK or STATUS_PRECONDITION_FAILED}, or nil if not authorized.
--#include authorize.lua
local activityUpdated = authorize()
if not activityUpdated then
  return nil
end
if tonumber(redis.call('HGET', userKey, FIELD_CREDENTIAL_VERSION) or 0) ~= credentialVersion then
  return {activityUpdated, STATUS_PRECONDITION_FAILED}
end
redis.call('HSET', sessionsKey, sessionID, redis.call('HGET', sessionsKey, sessionID):sub(1, SESSION_TIMES_SIZE) .. details)
return {activityUpdated, STATUS_OK}
