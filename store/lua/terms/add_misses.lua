-- Adds prefixesAndCounts to the prefixes that had no completion, as having occurred at now.
-- Returns STATUS_OK, or nil if the collection does not exist.
--#include collection.lua
--#include misses.lua
return runIdempotent(function()
  if not getCollection() then
    return nil
  end
  removeExpiredMisses(now)
  for i = 1, #prefixesAndCounts, 2 do
    redis.call('ZINCRBY', missesKey, prefixesAndCounts[i + 1], prefixesAndCounts[i])
    redis.call('ZADD', missTimesKey, now, prefixesAndCounts[i])
  end
  -- Trimming only at twice the limit gives a new prefix time to accumulate a count.
  if redis.call('ZCARD', missesKey) > 2 * MAX_MISSES then
    for _, prefix in ipairs(redis.call('ZRANGE', missesKey, 0, -MAX_MISSES - 1)) do
      removeMiss(prefix)
    end
  end
  renewMissKeys()
  return STATUS_OK
end)
