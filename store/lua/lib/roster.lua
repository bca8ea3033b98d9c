-- The version and the change log of a team's roster; see team_roster.go. Requires teamParams and rosterChangesKey.
--#include team.lua
--#include version.lua
--#include sorted_set.lua
local MAX_LOGGED_CHANGES = 2000

-- logRosterChanges advances the team's version, logs entries under the new version, and returns it.
local function logRosterChanges(entries)
  local version = string.format('%d', getNextVersion(redis.call('HGET', teamKey, FIELD_VERSION)))
  redis.call('HSET', teamKey, FIELD_VERSION, version)
  addWithScore(rosterChangesKey, version, entries)
  local excessCount = redis.call('ZCARD', rosterChangesKey) - MAX_LOGGED_CHANGES
  if excessCount > 0 then
    local trimmed = redis.call('ZPOPMIN', rosterChangesKey, excessCount)
    redis.call('HSET', teamKey, FIELD_TRIMMED_VERSION, trimmed[#trimmed])
  end
  return version
end
