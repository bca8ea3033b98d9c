-- Adds to a day's totals the amount by which each of a source's cumulative namesAndCounts exceeds its last report.
-- Returns STATUS_OK.
for i = 1, #namesAndCounts, 2 do
  local name, count = namesAndCounts[i], namesAndCounts[i + 1]
  local increment = tonumber(count) - tonumber(redis.call('HGET', sourceKey, name) or 0)
  if increment > 0 then
    redis.call('HINCRBY', totalsKey, name, increment)
    redis.call('HSET', sourceKey, name, count)
  end
end
redis.call('PEXPIRE', totalsKey, STATS_TOTALS_TTL)
redis.call('PEXPIRE', sourceKey, STATS_SOURCE_TTL)
return STATUS_OK
