-- Reads up to pageSize entries below beforePosition ('0' for the top), newest first; see history_page.go.
-- Returns {activityUpdated, stored count, rank of the first entry, document IDs, the record of each and its
-- metadata if withMetadata}, or nil if not authorized.
--#include authorize.lua
--#include hash.lua
local activityUpdated = authorize()
if not activityUpdated then
  return nil
end

local storedCount = redis.call('ZCARD', orderKey)
local startRank = beforePosition == '0' and 0 or redis.call('ZCOUNT', orderKey, beforePosition, '+inf')
local documentIDs = pageSize > 0 and redis.call('ZRANGE', orderKey, startRank, startRank + pageSize - 1, 'REV') or {}
local fields = documentIDs
if withMetadata then
  fields = {}
  for i, documentID in ipairs(documentIDs) do
    fields[2 * i - 1], fields[2 * i] = documentID, SEPARATOR .. documentID
  end
end
return {activityUpdated, storedCount, startRank, documentIDs, getFields(entriesKey, fields)}
