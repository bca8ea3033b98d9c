-- getNextVersion returns a number greater than previous, which may be false. It is at least Redis's
-- time in microseconds, so versions also increase after the key that stored previous was deleted.
local function getNextVersion(previous)
  local time = redis.call('TIME')
  return math.max(tonumber(previous or 0) + 1, time[1] * 1000000 + time[2])
end
