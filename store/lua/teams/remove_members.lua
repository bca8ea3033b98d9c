#!lua flags=allow-oom
-- Step 1 of removing userIDs from a team. logEntries are their entries for the change log.
-- Returns STATUS_OK, or nil if the team does not exist.
--#include roster_removal.lua
return runIdempotent(function()
  if not isTeamLive() then
    return nil
  end
  deleteFromRoster(userIDs)
  addWithScore(pendingMembersKey, logRosterChanges(logEntries), userIDs)
  return STATUS_OK
end)
