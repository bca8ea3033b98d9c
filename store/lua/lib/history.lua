-- A user's history; see history.go for the layout. Requires historyLimitParams.

-- trimHistory deletes the oldest of entryCount entries down to historyLimit, and returns the remaining count.
local function trimHistory(entryCount)
  if entryCount <= historyLimit then
    return entryCount
  end
  local idsAndPositions = redis.call('ZPOPMIN', orderKey, string.format('%d', entryCount - historyLimit))
  for i = 1, #idsAndPositions, 2 do
    redis.call('HDEL', entriesKey, idsAndPositions[i], SEPARATOR .. idsAndPositions[i])
  end
  return historyLimit
end

-- deleteEntry reports whether the history had an entry for documentID.
local function deleteEntry(documentID)
  redis.call('HDEL', entriesKey, documentID, SEPARATOR .. documentID)
  return redis.call('ZREM', orderKey, documentID) == 1
end

-- setMetadata stores an encoded optional text.
local function setMetadata(documentID, metadata)
  if metadata == '' then
    redis.call('HDEL', entriesKey, SEPARATOR .. documentID)
  else
    redis.call('HSET', entriesKey, SEPARATOR .. documentID, metadata)
  end
end
