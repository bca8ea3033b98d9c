-- Adds a new session to the LRU index and the creation index.
-- Returns the number of members added to the latter.
redis.call('ZADD', lruKey, createdAt, member)
return redis.call('ZADD', creationKey, createdAt, member)
