-- Writes fields if the user has expectedFields and credentialVersion. With requiresLease,
-- this is the commit point of the unique index entries that leaseKey reserves.
-- Returns {status, user hash, ended session IDs}.
-- The status is STATUS_OK, STATUS_PRECONDITION_FAILED or STATUS_LEASE_EXPIRED.
--#include end_sessions.lua
--#include user_fields.lua
--#include credentials.lua
--#include commit_markers.lua
local result = runIdempotent(function()
  if not hasFields(userKey, expectedFields) or tonumber(redis.call('HGET', userKey, FIELD_CREDENTIAL_VERSION) or 0) ~= credentialVersion then
    return {STATUS_PRECONDITION_FAILED, {}}
  end
  if requiresLease and redis.call('EXISTS', leaseKey) == 0 then
    return {STATUS_LEASE_EXPIRED, {}}
  end
  setFields(userKey, fields)
  redis.call('DEL', leaseKey)
  if invalidatesCredentials then
    advanceCredentialVersion()
  end
  setCommitMarkers(commitMarkerKeys)
  local isDisabled = redis.call('HEXISTS', userKey, FIELD_DISABLED) == 1
  return {STATUS_OK, (endsSessions or isDisabled) and endSessions(sessionsKey) or {}}
end)
-- The user is read outside runIdempotent, so that the idempotency key contains no personal data.
return {result[1], redis.call('HGETALL', userKey), result[2]}
