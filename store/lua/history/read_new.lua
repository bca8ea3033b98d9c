-- Reads the entries above afterPosition if token is valid, and otherwise all; see history_scan.go.
-- Returns {activityUpdated, user hash or nil, status, total count, token, top position, document IDs, records},
-- or nil if not authorized. The last two are each joined by SEPARATOR.
-- The status is STATUS_OK, or STATUS_STALE if there are more than batchSize entries to read, and it has read none.
--#include authorize.lua
--#include history_tokens.lua
local activityUpdated = authorize()
if not activityUpdated then
  return nil
end

local totalCount = math.min(redis.call('ZCARD', orderKey), historyLimit)
local isValid = hasToken(token)
local newCount = isValid and math.min(redis.call('ZCOUNT', orderKey, '(' .. afterPosition, '+inf'), totalCount) or totalCount
if not isValid and newCount <= batchSize then
  token, afterPosition = '', ''
elseif newCount > 0 then
  token, afterPosition = addToken(newToken, tokenTTL), redis.call('ZRANGE', orderKey, 0, 0, 'REV', 'WITHSCORES')[2]
end
local joinedIDs, joinedRecords = '', ''
if newCount > 0 and newCount <= batchSize then
  local documentIDs = redis.call('ZRANGE', orderKey, 0, newCount - 1, 'REV')
  joinedIDs, joinedRecords = table.concat(documentIDs, SEPARATOR), table.concat(redis.call('HMGET', entriesKey, unpack(documentIDs)), SEPARATOR)
end
local status = newCount <= batchSize and STATUS_OK or STATUS_STALE
return {activityUpdated, withUser and redis.call('HGETALL', userKey), status, totalCount, token, afterPosition, joinedIDs, joinedRecords}
