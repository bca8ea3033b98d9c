-- Records that the session sessionID has a subscription open, and that its user was seen.
-- That is not session activity, so it does not extend the idle timeout.
-- leasesKey is a sorted set: session ID -> time of the last renewal.
-- Returns 1 if it renewed the lease, 0 if not, or nil if the session has ended.
--#include session.lua
if not getSessionTimes(redis.call('HGET', sessionsKey, sessionID)) then
  return nil
end
if now < (redis.call('ZSCORE', leasesKey, sessionID) or 0) + activityInterval / 2 then
  return 0
end
-- pcall, because a Redis that rejects writes must still validate the session.
if type(redis.pcall('ZADD', leasesKey, now, sessionID)) ~= 'number' then
  return 0
end
recordLastSeen(userKey)
redis.call('ZREMRANGEBYSCORE', leasesKey, '-inf', now - presenceTimeout)
redis.call('PEXPIRE', leasesKey, presenceTimeout)
return 1
