#!lua flags=allow-oom
-- Resolves a pending attempt. It stays in counterKey unless isRefund.
-- Returns STATUS_OK.
local function decrement(key)
  if redis.call('DECR', key) <= 0 then
    redis.call('DEL', key)
  end
end

decrement(pendingKey)
if isRefund then
  decrement(counterKey)
end
return STATUS_OK
