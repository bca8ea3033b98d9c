-- Deletes a user's recent picks in all collections.
-- Returns {activityUpdated}, or nil if not authorized.
--#include authorize.lua
return runIdempotent(function()
  local activityUpdated = authorize()
  if not activityUpdated then
    return nil
  end
  redis.call('UNLINK', recentPicksKey)
  return {activityUpdated}
end)
