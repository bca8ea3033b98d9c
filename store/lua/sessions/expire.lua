-- Deletes the session sessionID if it has expired, and otherwise extends the key's TTL to its lifetime.
-- Returns {last activity, creation time}, or nil if the session has ended.
--#include session.lua
local record = redis.call('HGET', sessionsKey, sessionID)
local lastSeenAt, createdAt = getSessionTimes(record)
if lastSeenAt then
  redis.call('PEXPIRE', sessionsKey, createdAt + lifetime - now, 'GT')
  return {lastSeenAt, createdAt}
end
if record then
  redis.call('HDEL', sessionsKey, sessionID)
end
return nil
