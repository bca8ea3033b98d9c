-- Stores record under digest, and deletes the other token that expires first if there are more than MAX_TOKENS.
-- Returns 1, or 0 if the user does not exist.
local MAX_TOKENS = 32

if redis.call('EXISTS', userKey) == 0 then
  return 0
end
redis.call('HSET', tokensKey, digest, record)
if redis.call('PTTL', tokensKey) < ttl then
  redis.call('PEXPIRE', tokensKey, ttl)
end

local digestsAndRecords = redis.call('HGETALL', tokensKey)
if #digestsAndRecords > 2 * MAX_TOKENS then
  local oldestDigest, minExpiry = nil, math.huge
  for i = 1, #digestsAndRecords, 2 do
    local expiry = struct.unpack(MILLIS_FORMAT, digestsAndRecords[i + 1])
    if expiry < minExpiry and digestsAndRecords[i] ~= digest then
      oldestDigest, minExpiry = digestsAndRecords[i], expiry
    end
  end
  redis.call('HDEL', tokensKey, oldestDigest)
end
return 1
