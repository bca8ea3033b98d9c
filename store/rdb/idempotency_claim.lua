-- claimIdempotencyKey stores the string reply and returns false, unless an earlier execution of
-- this call has stored a reply, which it then returns.
local function claimIdempotencyKey(reply)
  return redis.call('SET', idempotencyKey, reply, 'NX', 'GET', 'PX', idempotencyTTL)
end
