-- Acquires the migration lease and sets the format to migratingFormat, if the format is still
-- expectedFormat. A resend finds its own leaseToken and succeeds again.
-- Returns the checkpoint, which is '' for a new migration, or nil on a conflict.
--#include migration.lua
if not ownsMigration() then
  if redis.call('EXISTS', leaseKey) == 1 or redis.call('HGET', settingsKey, FIELD_FORMAT) ~= expectedFormat then
    return nil
  end
  redis.call('SET', leaseKey, leaseToken, 'PX', leaseTTL)
  redis.call('HSET', settingsKey, FIELD_FORMAT, migratingFormat)
end
return redis.call('HGET', settingsKey, FIELD_MIGRATION_CHECKPOINT) or ''
