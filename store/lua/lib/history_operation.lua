-- Recording an operation. Requires recordParams.
--#include history.lua
--#include history_encoding.lua
--#include history_record.lua
--#include publish.lua

-- reservePositions returns the position before count new ones, and the number of entries within the limit.
-- Positions never repeat, so cursors stay valid if the clock steps.
local function reservePositions(count)
  local lastPosition = redis.call('HINCRBY', userKey, FIELD_HISTORY_POSITION, count)
  local entryCount, previousPosition = trimHistory(redis.call('ZCARD', orderKey)), lastPosition - count
  if lastPosition % MIN_HASH_TABLE_LENGTH < lastPosition - previousPosition then -- passed a multiple
    convertToHashTable(entryCount)
  end
  return previousPosition, entryCount
end

-- planOperation writes nothing. It returns the notification, the entry's record, and its metadata if that changes,
-- followed by the entry's team ID, title and metadata.
-- title and metadata are encoded by OptionalUpdate.encode. If teamID is '', the entry keeps its team.
local function planOperation(position, documentID, timeAndOperation, title, metadata, teamID)
  local old = redis.call('HMGET', entriesKey, documentID, SEPARATOR .. documentID)
  local oldRecord, oldMetadata = old[1], old[2] or ''
  local titleVersion, metadataVersion, oldTeamID = parseAnnotations(oldRecord)
  teamID = teamID ~= '' and teamID or oldTeamID
  if teamID ~= '' then
    local version = getOperationVersion(timeAndOperation)
    titleVersion = title == UNCHANGED and titleVersion or string.format('%d', math.max(titleVersion, version))
    metadataVersion = metadata == UNCHANGED and metadataVersion or string.format('%d', math.max(metadataVersion, version))
  end
  if title == UNCHANGED then
    title = oldRecord and oldRecord:match(HISTORY_TITLE_PATTERN) or ''
  end
  if metadata == UNCHANGED then
    metadata = oldMetadata
  end
  local record = formatRecord(position, titleVersion, metadataVersion, teamID, timeAndOperation, title)
  local notification = HISTORY_RECORDED .. documentID .. SEPARATOR .. record .. SEPARATOR .. metadata
  return notification, record, metadata ~= oldMetadata and metadata, teamID, title, metadata
end

-- applyOperation writes the results of planOperation, and returns the new number of entries.
local function applyOperation(entryCount, position, documentID, notification, record, changedMetadata)
  if changedMetadata then
    setMetadata(documentID, changedMetadata)
  end
  redis.call('HSET', entriesKey, documentID, record)
  entryCount = trimHistory(entryCount + redis.call('ZADD', orderKey, position, documentID))
  publish(channel, notification)
  return entryCount
end
