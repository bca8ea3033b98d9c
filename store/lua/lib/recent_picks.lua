-- A user's recent picks; see recent_picks.go for the layout. Requires recentPicksKey.

-- filterPicks returns an array of the picks in joinedPicks for which shouldKeep(teamID, termID) is true.
local function filterPicks(joinedPicks, shouldKeep)
  local picks = {}
  for pick, pickTeamID, pickTermID in joinedPicks:gmatch(PICK_PATTERN) do
    if shouldKeep(pickTeamID, pickTermID) then
      picks[#picks + 1] = pick
    end
  end
  return picks
end

local function storePicks(name, picks)
  if #picks == 0 then
    redis.call('HDEL', recentPicksKey, name)
  else
    redis.call('HSET', recentPicksKey, name, table.concat(picks, SEPARATOR, 1, math.min(#picks, MAX_RECENT_PICKS)))
  end
end
