-- Removes documentID from a user's history.
-- Returns {activityUpdated}, or nil if not authorized.
--#include authorize.lua
--#include history.lua
--#include history_tokens.lua
--#include publish.lua
return runIdempotent(function()
  local activityUpdated = authorize()
  if not activityUpdated then
    return nil
  end
  -- If the limit was lowered, the removal must not expose an entry from beyond it.
  trimHistory(redis.call('ZCARD', orderKey))
  if deleteEntry(documentID) then
    invalidateTokens()
    publish(channel, HISTORY_REMOVED .. documentID)
  end
  return {activityUpdated}
end)
