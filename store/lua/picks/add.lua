-- Makes termID the user's newest pick in collectionID, unless teamID names a team that the user has left.
-- Past maxCollectionCount collections, it deletes the picks in the least recently picked one.
-- Returns {activityUpdated}, or nil if not authorized.
--#include authorize.lua
--#include recent_picks.lua
local COLLECTION_LIST_FIELD = ''

-- readWithNewest returns the picks in field, with a pick of id first and no other pick of id.
local function readWithNewest(field, pickTeamID, id)
  local picks = filterPicks(redis.call('HGET', recentPicksKey, field) or '', function(_, otherID) return otherID ~= id end)
  table.insert(picks, 1, pickTeamID .. PICK_SEPARATOR .. id)
  return picks
end

local activityUpdated = authorize()
if activityUpdated and (teamID == '' or redis.call('HEXISTS', membershipsKey, teamID) == 1) then
  storePicks(collectionID, readWithNewest(collectionID, teamID, termID))
  local collections = readWithNewest(COLLECTION_LIST_FIELD, '', collectionID)
  if #collections > maxCollectionCount then
    redis.call('HDEL', recentPicksKey, table.remove(collections):sub(#PICK_SEPARATOR + 1))
  end
  storePicks(COLLECTION_LIST_FIELD, collections)
end
return activityUpdated and {activityUpdated}
