-- Reads the entries of the roster's change log that follow afterVersion, at which the reader has memberCount members.
-- Returns {version, 1 if the log has all of them or 0, joined entries}, or nil if the team does not exist.
--#include team.lua
if not isTeamLive() then
  return nil
end
local version, trimmedVersion = unpack(redis.call('HMGET', teamKey, FIELD_VERSION, FIELD_TRIMMED_VERSION))
version = tonumber(version)
-- An older version than the reader's, or another size at the same version, means that Redis has lost writes.
local hasLostWrites = version < afterVersion or version == afterVersion and redis.call('HLEN', rosterKey) ~= memberCount
if afterVersion == 0 or hasLostWrites or afterVersion < tonumber(trimmedVersion or 0) then
  return {version, 0, ''}
end
return {version, 1, table.concat(redis.call('ZRANGE', rosterChangesKey, afterVersion + 1, '+inf', 'BYSCORE'), SEPARATOR)}
