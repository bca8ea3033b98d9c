-- Replaces the canonical username of userID in the roster with newUsernameKey, if it is oldUsernameKey.
-- Returns STATUS_OK.
--#include roster.lua
local usernameKey, role = (redis.call('HGET', rosterKey, userID) or ''):match(ROSTER_RECORD_PATTERN)
if isTeamLive() and usernameKey == oldUsernameKey then
  redis.call('HSET', rosterKey, userID, newUsernameKey .. SEPARATOR .. role)
  redis.call('ZREM', memberListKey, oldUsernameKey .. LIST_MEMBER_SEPARATOR .. userID)
  redis.call('ZADD', memberListKey, 0, newUsernameKey .. LIST_MEMBER_SEPARATOR .. userID)
  logRosterChanges({NAME_ENTRY_PREFIX .. userID})
end
return STATUS_OK
