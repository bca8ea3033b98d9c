-- Moves documentID to the top of a user's history; see planOperation for the arguments.
-- Returns {activityUpdated, result}, or nil if not authorized. result is '' if the user is not a member of teamID.
-- Otherwise it joins the position, the entry's team ID, and its title and metadata, each '' unless it was unchanged.
--#include authorize.lua
--#include history_operation.lua
local activityUpdated = authorize()
local storedResult
if not activityUpdated then
  storedResult = redis.call('GET', idempotencyKey)
elseif teamID ~= '' and redis.call('HEXISTS', membershipsKey, teamID) == 0 then
  storedResult = claimIdempotencyKey('')
  if not storedResult then
    return {activityUpdated, ''}
  end
else
  -- A resend only skips a position.
  local previousPosition, entryCount = reservePositions('1')
  local position = string.format('%d', previousPosition + 1) -- Lua's implicit conversion is slow.
  local notification, record, changedMetadata, entryTeamID, entryTitle, entryMetadata =
    planOperation(position, documentID, timeAndOperation, title, metadata, teamID)
  local result = position .. SEPARATOR .. entryTeamID .. SEPARATOR .. (title == UNCHANGED and entryTitle or '')
    .. SEPARATOR .. (metadata == UNCHANGED and entryMetadata or '')
  storedResult = claimIdempotencyKey(result)
  if not storedResult then
    applyOperation(entryCount, position, documentID, notification, record, changedMetadata)
    return {activityUpdated, result}
  end
end
-- The earlier execution may have updated the session's activity.
return storedResult and {isTrusted and 0 or 1, storedResult}
