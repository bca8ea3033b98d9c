-- Stores record as the session sessionID, if the user exists, is enabled, still has credentialVersion, and has no TOTP
-- unless isMultiFactor. It also records the login's time, and applies passwordFields, and networkDigest unless it is ''.
-- Returns the IDs of the expired and evicted sessions, or nil if the precondition fails.
--#include session.lua
--#include user_fields.lua

-- prependNetwork moves latest to the front of a space-separated list.
local function prependNetwork(list, latest)
  local networks = {latest}
  for network in list:gmatch('%S+') do
    if network ~= latest and #networks < MAX_KNOWN_NETWORKS then
      networks[#networks + 1] = network
    end
  end
  return table.concat(networks, ' ')
end

-- listSessionsToEnd returns the expired sessions, and the least recently used ones that a new session would put over maxSessions.
local function listSessionsToEnd()
  local endedIDs, unexpired = {}, {}
  local idsAndRecords = redis.call('HGETALL', sessionsKey)
  for i = 1, #idsAndRecords, 2 do
    local lastSeenAt = getSessionTimes(idsAndRecords[i + 1])
    if lastSeenAt then
      unexpired[#unexpired + 1] = {id = idsAndRecords[i], lastSeenAt = lastSeenAt}
    else
      endedIDs[#endedIDs + 1] = idsAndRecords[i]
    end
  end
  table.sort(unexpired, function(a, b) return a.lastSeenAt > b.lastSeenAt end)
  for i = maxSessions, #unexpired do
    endedIDs[#endedIDs + 1] = unexpired[i].id
  end
  return endedIDs
end

return runIdempotent(function()
  local username, storedVersion, isDisabled, networks, totpSeed = unpack(
    redis.call('HMGET', userKey, FIELD_USERNAME, FIELD_CREDENTIAL_VERSION, FIELD_DISABLED, FIELD_KNOWN_NETWORKS, FIELD_TOTP_SEED))
  if not username or tonumber(storedVersion or 0) ~= credentialVersion or isDisabled or totpSeed and not isMultiFactor then
    return nil
  end
  redis.call('HSET', userKey, FIELD_LAST_LOGIN_AT, now)
  recordLastSeen(userKey)
  if networkDigest ~= '' then
    redis.call('HSET', userKey, FIELD_KNOWN_NETWORKS, prependNetwork(networks or '', networkDigest))
  end
  setFields(userKey, passwordFields)

  local endedIDs = listSessionsToEnd()
  for _, id in ipairs(endedIDs) do
    redis.call('HDEL', sessionsKey, id)
  end
  redis.call('HSET', sessionsKey, sessionID, record)
  redis.call('PEXPIRE', sessionsKey, lifetime)
  return endedIDs
end)
