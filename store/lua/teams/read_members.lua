-- Reads the roster records of userIDs, atomically with the team's version. A team that is being deleted has no members.
-- Returns {version, records with nil for a non-member}, or nil if the team does not have this generation.
--#include team.lua
local storedGeneration, version = unpack(redis.call('HMGET', teamKey, FIELD_GENERATION, FIELD_VERSION))
if storedGeneration ~= generation then
  return nil
end
local records = redis.call('HMGET', rosterKey, unpack(userIDs))
if not isTeamLive() then
  for i = 1, #records do
    records[i] = false
  end
end
return {tonumber(version), records}
