#!lua flags=allow-oom
-- Deletes the events up to the sequence number lastExpired, and their indexMembers.
-- Returns the number of events deleted.
redis.call('ZREM', accountEventsKey, unpack(indexMembers))
return redis.call('XTRIM', feedKey, 'MINID', string.format('%d', lastExpired + 1))
