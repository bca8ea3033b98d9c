#!lua flags=allow-oom
-- Counts an attempt whose outcome is not known yet. counterKey includes the attempts in pendingKey.
-- Returns 0; the ms left in the window if confirmed attempts have reached maxAttempts;
-- or ATTEMPTS_PENDING if the limit is reached only with the pending ones.
--#include rate_limit.lua
local retryAfter, count = incrementCounter(counterKey, maxAttempts, window)
if retryAfter == 0 then
  redis.call('INCR', pendingKey)
  redis.call('PEXPIRE', pendingKey, PENDING_ATTEMPT_TTL)
elseif count - tonumber(redis.call('GET', pendingKey) or 0) < maxAttempts then
  return ATTEMPTS_PENDING
end
return retryAfter
