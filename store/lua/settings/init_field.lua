#!lua flags=allow-oom
-- Sets a field of a hash unless it exists.
-- Returns the field's resulting value.
redis.call('HSETNX', hashKey, field, value)
return redis.call('HGET', hashKey, field)
