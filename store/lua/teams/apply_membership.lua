-- Step 2: sets a user's membership of teamID to record, or ends it if record is '', unless a later version
-- has been applied. Ending a membership deletes the user's history entries and recent picks of that team.
-- Returns {STATUS_OK}, {STATUS_NOT_FOUND} (the user) or {STATUS_LIMIT_REACHED}; or, if the membership remains
-- because a long history takes another call, {STATUS_PENDING, token, afterPosition}.
--#include history.lua
--#include history_tokens.lua
--#include recent_picks.lua
--#include commit_markers.lua
--#include hash.lua
--#include publish.lua

-- selectTeamEntries returns those of documentIDs whose entries are the team's.
local function selectTeamEntries(documentIDs)
  local foundIDs, foundCount = {}, 0
  -- Unlike parseAnnotations, a pattern without captures allocates no strings.
  local teamPattern = '^[%d.]+ %d+ %d+ ' .. teamID:gsub('%p', '%%%0') .. SEPARATOR
  for i, record in ipairs(getFields(entriesKey, documentIDs)) do
    if record:find(teamPattern) then
      foundCount = foundCount + 1
      foundIDs[foundCount] = documentIDs[i]
    end
  end
  return foundIDs
end

local function deleteEntries(documentIDs, entryCount)
  if #documentIDs == entryCount then
    return redis.call('UNLINK', orderKey, entriesKey)
  end
  local hasMetadata = redis.call('HLEN', entriesKey) > entryCount
  for first = 1, #documentIDs, MAX_UNPACK_COUNT do
    local fields = {unpack(documentIDs, first, math.min(first + MAX_UNPACK_COUNT - 1, #documentIDs))}
    redis.call('ZREM', orderKey, unpack(fields))
    for i = 1, hasMetadata and #fields or 0 do
      fields[#fields + 1] = SEPARATOR .. fields[i]
    end
    redis.call('HDEL', entriesKey, unpack(fields))
  end
end

-- deleteHistoryBatch deletes the team's entries among the next batchSize, oldest first. It returns
-- the last position of the batch, or nil if no entry follows. record.lua moves an entry to the top,
-- where the last batch finds it. After any other write, which invalidates token, one batch covers all.
local function deleteHistoryBatch()
  -- If the limit was lowered, the removal must not expose an entry from beyond it.
  local entryCount = trimHistory(redis.call('ZCARD', orderKey))
  local startRank, endRank = 0, entryCount
  if token == '' or hasToken(token) then
    startRank = token == '' and 0 or redis.call('ZCOUNT', orderKey, '-inf', afterPosition)
    endRank = math.min(startRank + batchSize, entryCount)
  end
  local lastPosition = endRank < entryCount and redis.call('ZRANGE', orderKey, endRank - 1, endRank - 1, 'WITHSCORES')[2]
  local documentIDs = selectTeamEntries(redis.call('ZRANGE', orderKey, startRank, endRank - 1))
  if #documentIDs > 0 then
    deleteEntries(documentIDs, entryCount)
    invalidateTokens()
    publish(channel, HISTORY_REMOVED .. table.concat(documentIDs, SEPARATOR))
  end
  return lastPosition
end

local function deleteRecentPicks()
  local namesAndLists = redis.call('HGETALL', recentPicksKey)
  for i = 1, #namesAndLists, 2 do
    storePicks(namesAndLists[i], filterPicks(namesAndLists[i + 1], function(pickTeamID) return pickTeamID ~= teamID end))
  end
  if redis.call('HLEN', recentPicksKey) == 1 then -- only the list of collections remains
    redis.call('DEL', recentPicksKey)
  end
end

if version < tonumber(redis.call('GET', versionKey) or 0) then
  return {STATUS_OK}
end
local oldRecord = redis.call('HGET', membershipsKey, teamID) or ''
if record ~= '' and redis.call('EXISTS', userKey) == 0 then
  return {STATUS_NOT_FOUND}
end
if record ~= '' and oldRecord == '' and redis.call('HLEN', membershipsKey) >= maxTeams then
  return {STATUS_LIMIT_REACHED}
end
redis.call('SET', versionKey, version, 'PX', versionTTL)
if record == oldRecord then
  return {STATUS_OK}
end
-- The generation is compared, so that nothing passes to a team that has the ID of one that Redis lost.
if oldRecord ~= '' and oldRecord:match(MEMBERSHIP_GENERATION_PATTERN) ~= record:match(MEMBERSHIP_GENERATION_PATTERN) then
  local lastPosition = deleteHistoryBatch()
  if lastPosition then
    addToken(newToken, tokenTTL)
    return {STATUS_PENDING, newToken, lastPosition}
  end
  deleteRecentPicks()
  redis.call('HDEL', membershipsKey, teamID)
  publish(channel, TEAM_LEFT .. teamID)
end
if record ~= '' then
  redis.call('HSET', membershipsKey, teamID, record)
end
setCommitMarkers(commitMarkerKeys)
return {STATUS_OK}
