-- Removes the misses that have expired at now, and starts the TTL of those that have no time.
-- Returns {prefix, count, time} for each remaining miss, by descending count.
--#include misses.lua
removeExpiredMisses(now)
local members, rows = redis.call('ZRANGE', missesKey, 0, -1, 'REV', 'WITHSCORES'), {}
for i = 1, #members, 2 do
  local time = redis.call('ZSCORE', missTimesKey, members[i])
  if not time then
    time = -now
    redis.call('ZADD', missTimesKey, time, members[i])
    renewMissKeys()
  end
  rows[#rows + 1] = {members[i], tonumber(members[i + 1]), tonumber(time)}
end
return rows
