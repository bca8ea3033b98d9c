-- Allocates the version of a set of document changes. It is at least now, in microseconds, because
-- it is compared with the times of operations.
-- Returns it.
local version = math.max(tonumber(redis.call('GET', versionKey) or 0) + 1, now * 1000)
redis.call('SET', versionKey, version, 'PX', DAY_LENGTH)
return version
