-- Writes entries at planned positions; see history_import.go. The lists have one element per entry, encoded as
-- for record.lua. If reservedCount is not 0, it first reserves that many positions after expectedPosition.
-- Returns {status, the user's last position, written count, indexes of the entries whose team the user is not in}.
-- The status is STATUS_OK, STATUS_NOT_FOUND, STATUS_STALE (plan again) or STATUS_PENDING (call again).
--#include history.lua
--#include history_tokens.lua
--#include history_record.lua

local MAX_TRIM_COUNT = 500

local lastPosition = tonumber(redis.call('HGET', userKey, FIELD_HISTORY_POSITION) or 0)
if redis.call('EXISTS', userKey) == 0 then
  return {STATUS_NOT_FOUND, 0, 0, {}}
end
-- A batch that only updates entries does not trim, because a later one may update those that would be trimmed.
local addsEntries = false
for _, documentID in ipairs(documentIDs) do
  addsEntries = addsEntries or not redis.call('ZSCORE', orderKey, documentID)
end
local entryCount = redis.call('ZCARD', orderKey)
if addsEntries and entryCount > historyLimit then -- The limit was lowered.
  trimHistory(math.min(entryCount, historyLimit + MAX_TRIM_COUNT))
  return {STATUS_PENDING, lastPosition, 0, {}}
end
if reservedCount > 0 and lastPosition ~= expectedPosition then
  return {STATUS_STALE, lastPosition, 0, {}}
end
for _, position in ipairs(positions) do
  -- Only another import can have taken a position that is not reserved.
  if tonumber(position) <= expectedPosition and redis.call('ZCOUNT', orderKey, position, position) > 0 then
    return {STATUS_STALE, lastPosition, 0, {}}
  end
end
if reservedCount > 0 then
  lastPosition = redis.call('HINCRBY', userKey, FIELD_HISTORY_POSITION, reservedCount)
end

-- mergeText returns a text and its version after an operation. A patch that followed the operation takes precedence.
local function mergeText(text, version, update, operationVersion, hasTeam)
  operationVersion = math.max(0, operationVersion) -- It is negative within MAX_CLOCK_SKEW of the epoch.
  if update == UNCHANGED or tonumber(version) > operationVersion then
    return text, version
  end
  return update, hasTeam and string.format('%d', operationVersion) or version
end

-- writeEntry reports whether entry i is newer than the stored one, which it then replaces.
local function writeEntry(i)
  local documentID, operationVersion = documentIDs[i], getOperationVersion(timesAndOperations[i])
  local oldRecord, oldMetadata = unpack(redis.call('HMGET', entriesKey, documentID, SEPARATOR .. documentID))
  local title, metadata = '', oldMetadata or ''
  if oldRecord then
    local _, oldTimeAndOperation, oldTitle = oldRecord:match(HISTORY_PARTS_PATTERN)
    if getOperationVersion(oldTimeAndOperation) >= operationVersion then
      return false
    end
    title = oldTitle
  end
  local titleVersion, metadataVersion, teamID = parseAnnotations(oldRecord)
  teamID = teamIDs[i] ~= '' and teamIDs[i] or teamID
  title, titleVersion = mergeText(title, titleVersion, titles[i], operationVersion, teamID ~= '')
  metadata, metadataVersion = mergeText(metadata, metadataVersion, metadataValues[i], operationVersion, teamID ~= '')
  if metadata ~= (oldMetadata or '') then
    setMetadata(documentID, metadata)
  end
  redis.call('HSET', entriesKey, documentID, formatRecord(positions[i], titleVersion, metadataVersion, teamID, timesAndOperations[i], title))
  entryCount = entryCount + redis.call('ZADD', orderKey, positions[i], documentID)
  return true
end

local writtenCount, nonMemberIndexes = 0, {}
for i, teamID in ipairs(teamIDs) do
  if teamID ~= '' and redis.call('HEXISTS', membershipsKey, teamID) == 0 then
    nonMemberIndexes[#nonMemberIndexes + 1] = i - 1
  elseif writeEntry(i) then
    writtenCount = writtenCount + 1
  end
end
if writtenCount > 0 then
  invalidateTokens()
end
if addsEntries then
  trimHistory(entryCount)
end
return {STATUS_OK, lastPosition, writtenCount, nonMemberIndexes}
