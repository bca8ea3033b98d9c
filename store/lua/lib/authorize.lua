-- Authorization of a UserRef. Requires authParams.
--#include session.lua

-- authorize returns nil unless the caller may act as the user. Otherwise it returns
-- activityUpdated: 1 if it updated the session's last activity, and 0 if not.
local function authorize()
  if isTrusted then
    return redis.call('EXISTS', userKey) == 1 and 0 or nil
  end
  local record = redis.call('HGET', sessionsKey, sessionID)
  local lastSeenAt, createdAt = getSessionTimes(record)
  if not lastSeenAt then
    return nil
  end
  if now < lastSeenAt + activityInterval then
    return 0
  end
  -- pcall, because a Redis that rejects writes must still serve reads.
  record = struct.pack(SESSION_TIMES_FORMAT, createdAt, now) .. record:sub(SESSION_TIMES_SIZE + 1)
  if type(redis.pcall('HSET', sessionsKey, sessionID, record)) ~= 'number' then
    return 0
  end
  -- The sweep removes idle sessions. A TTL of idleTimeout would ignore a later increase of that limit.
  redis.call('PEXPIRE', sessionsKey, lifetime)
  recordLastSeen(userKey)
  return 1
end
