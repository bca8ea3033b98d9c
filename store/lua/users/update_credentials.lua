-- Writes fields under a CredentialPrecondition. The caller has a session, or isTrusted and has the
-- tokenDigest of an email token, which is consumed. With changesEmail, this is the commit point of
-- the unique index entry that leaseKey reserves.
-- Returns {activityUpdated, status, ended session IDs}, or nil if not authorized.
-- The status is STATUS_OK, STATUS_PRECONDITION_FAILED or STATUS_LEASE_EXPIRED.
--#include authorize.lua
--#include end_sessions.lua
--#include user_fields.lua
--#include credentials.lua
--#include commit_markers.lua

return runIdempotent(function()
  local activityUpdated = authorize()
  if not activityUpdated then
    return nil
  end
  local storedVersion, storedEmail, storedEmailID = unpack(
    redis.call('HMGET', userKey, FIELD_CREDENTIAL_VERSION, FIELD_PENDING_EMAIL, FIELD_PENDING_EMAIL_ID))
  local tokenRecord, tokensTTL = isTrusted and redis.call('HGET', tokensKey, tokenDigest), redis.call('PTTL', tokensKey)
  if tonumber(storedVersion or 0) ~= credentialVersion
    or isTrusted and not tokenRecord
    or changesEmail and ((storedEmail or '') ~= pendingEmail or (storedEmailID or '') ~= pendingEmailID) then
    return {activityUpdated, STATUS_PRECONDITION_FAILED, {}}
  end
  if changesEmail and redis.call('EXISTS', leaseKey) == 0 then
    return {activityUpdated, STATUS_LEASE_EXPIRED, {}}
  end

  local isChanged = changesPassword or changesEmail or not hasFields(userKey, fields)
  setFields(userKey, fields)
  if changesPassword or changesEmail then
    advanceCredentialVersion()
    redis.call('DEL', leaseKey)
  end
  if tokenRecord then
    redis.call('HDEL', tokensKey, tokenDigest)
    redis.call('HSET', tokensKey, CONSUMED_TOKEN_PREFIX .. tokenDigest,
      struct.pack(MILLIS_FORMAT, now + CONSUMED_TOKEN_TTL) .. tokenRecord:sub(MILLIS_SIZE + 1))
    redis.call('PEXPIRE', tokensKey, tokensTTL)
  end
  if isChanged then
    setCommitMarkers(commitMarkerKeys)
  end
  return {activityUpdated, STATUS_OK, changesPassword and endSessions(sessionsKey, not isTrusted and sessionID) or {}}
end)
