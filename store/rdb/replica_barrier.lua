#!lua flags=allow-oom
-- Performs a write for WAIT to cover. WAIT covers only the last write of its connection, and
-- a replayed or repeated change writes nothing, although a replica may still lack the original.
return redis.call('SET', barrierKey, 1, 'PX', ttl)
