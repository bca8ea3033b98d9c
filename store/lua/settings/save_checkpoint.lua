#!lua flags=allow-oom
-- Stores checkpoint and renews the migration lease.
-- Returns 1, or nil if the lease is lost.
--#include migration.lua
if not ownsMigration() then
  return nil
end
redis.call('HSET', settingsKey, FIELD_MIGRATION_CHECKPOINT, checkpoint)
return redis.call('PEXPIRE', leaseKey, leaseTTL)
