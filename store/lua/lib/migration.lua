-- The fencing check of a migration; see migration.go. Requires migrationParams.

local function ownsMigration()
  return redis.call('GET', leaseKey) == leaseToken and redis.call('HGET', settingsKey, FIELD_FORMAT) == migratingFormat
end
