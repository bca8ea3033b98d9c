-- Logs that the display name of userID has changed, if the user is a member.
-- Returns STATUS_OK.
--#include roster.lua
if isTeamLive() and redis.call('HEXISTS', rosterKey, userID) == 1 then
  logRosterChanges({NAME_ENTRY_PREFIX .. userID})
end
return STATUS_OK
