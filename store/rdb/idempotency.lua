-- runIdempotent returns the reply that an earlier execution of this call stored, or else runs
-- change and stores its reply. change must return nil only if it is safe to run again.
local function runIdempotent(change)
  local storedReply = redis.call('GET', idempotencyKey)
  if storedReply then
    return cmsgpack.unpack(storedReply)
  end
  local reply = change()
  if reply then
    redis.call('SET', idempotencyKey, cmsgpack.pack(reply), 'PX', idempotencyTTL)
  end
  return reply
end
