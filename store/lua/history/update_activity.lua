-- Checks a session that reads its history, and updates its last activity if that is due.
-- Returns {activityUpdated}, or nil if not authorized.
--#include authorize.lua
--#include history_encoding.lua
local activityUpdated = authorize()
if activityUpdated == 1 then
  convertToHashTable(redis.call('ZCARD', orderKey))
end
return activityUpdated and {activityUpdated}
