-- Deletes a user's history.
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
  redis.call('UNLINK', orderKey, entriesKey)
  invalidateTokens()
  publish(channel, HISTORY_CLEARED)
  return {activityUpdated}
end)
