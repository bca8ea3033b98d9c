-- incrementCounter counts one attempt in a fixed window of window ms, and returns 0. If the count
-- has reached maxCount, it instead returns the ms left in the window, and the count.
-- A resend counts twice, which costs less than an idempotency key for every attempt.
local function incrementCounter(key, maxCount, window)
  local count = tonumber(redis.call('GET', key) or 0)
  if count >= maxCount then
    return math.max(1, redis.call('PTTL', key)), count
  end
  if redis.call('INCR', key) == 1 then
    redis.call('PEXPIRE', key, window)
  end
  return 0
end
