#!lua flags=allow-oom
-- Sets the format to targetFormat, and deletes the checkpoint and the lease.
-- Returns 1, or nil if the lease is lost.
--#include migration.lua
if not ownsMigration() then
  return nil
end
redis.call('HSET', settingsKey, FIELD_FORMAT, targetFormat)
redis.call('HDEL', settingsKey, FIELD_MIGRATION_CHECKPOINT)
return redis.call('DEL', leaseKey)
