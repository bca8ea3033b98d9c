-- Records operations in order, up to the first one whose team the user is not a member of.
-- operations has the OPERATION_VALUE_COUNT last arguments of planOperation for each.
-- Returns the number of recorded operations, or nil if the user does not exist.
--#include history_operation.lua

local OPERATION_VALUE_COUNT = 5

return runIdempotent(function()
  if redis.call('EXISTS', userKey) == 0 then
    return nil
  end
  local count = #operations / OPERATION_VALUE_COUNT
  local previousPosition, entryCount = reservePositions(string.format('%d', count))
  for i = 1, count do
    local documentID, timeAndOperation, title, metadata, teamID = unpack(operations, (i - 1) * OPERATION_VALUE_COUNT + 1, i * OPERATION_VALUE_COUNT)
    if teamID ~= '' and redis.call('HEXISTS', membershipsKey, teamID) == 0 then
      return i - 1
    end
    local position = string.format('%d', previousPosition + i)
    entryCount = applyOperation(entryCount, position, documentID, planOperation(position, documentID, timeAndOperation, title, metadata, teamID))
  end
  return count
end)
