-- A team's record; see team.go for the layout. Requires teamParams.

-- isTeamLive reports whether the team has this generation and is not being deleted.
local function isTeamLive()
  local storedGeneration, isDeleting = unpack(redis.call('HMGET', teamKey, FIELD_GENERATION, FIELD_DELETING))
  return storedGeneration == generation and not isDeleting
end
