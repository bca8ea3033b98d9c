#!lua flags=allow-oom
-- Adds items, which are distinct, to the set of a fixed window, unless the set would exceed maxItems.
-- A resend adds nothing. It also runs at maxmemory, because it limits reads.
-- Returns 0, or the ms left in the window if the items do not fit.
local itemCount = redis.call('SCARD', setKey)
for _, isMember in ipairs(redis.call('SMISMEMBER', setKey, unpack(items))) do
  itemCount = itemCount + 1 - isMember
end
if itemCount > maxItems then
  local ttl = redis.call('PTTL', setKey)
  return ttl > 0 and ttl or window
end
redis.call('SADD', setKey, unpack(items))
redis.call('PEXPIRE', setKey, window, 'NX')
return 0
