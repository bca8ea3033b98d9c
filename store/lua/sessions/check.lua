-- Checks a session, and updates its last activity if that is due.
-- Returns {activityUpdated}, or nil if not authorized.
--#include authorize.lua
local activityUpdated = authorize()
return activityUpdated and {activityUpdated}
