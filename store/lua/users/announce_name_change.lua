#!lua flags=allow-oom
-- Records that a user's display name may change until deadline; see relationship_names.go.
-- A deletion frees memory, so this also runs at maxmemory.
-- Returns STATUS_OK.
local MAX_TRIM_COUNT = 100

redis.call('ZADD', changesKey, 'GT', deadline, checksum)
local expiredCount = redis.call('ZCOUNT', changesKey, '-inf', minScore)
if expiredCount > 0 then
  redis.call('ZREMRANGEBYRANK', changesKey, 0, math.min(expiredCount, MAX_TRIM_COUNT) - 1)
end
redis.call('PEXPIRE', changesKey, ttl)
return STATUS_OK
