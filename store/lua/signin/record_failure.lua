-- Stores the time of an incorrect password. For a missing user it makes and reverts the same
-- write, so that the time of an AOF fsync does not reveal whether the user exists.
-- Returns STATUS_OK.
local isMissing = redis.call('EXISTS', userKey) == 0
redis.call('HSET', userKey, FIELD_LAST_FAILURE_AT, now)
if isMissing then
  redis.call('DEL', userKey)
end
return STATUS_OK
