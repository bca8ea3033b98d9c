#!lua flags=allow-oom
-- Step 1 of reverting the call of add_members.lua that returned version and oldRoles.
-- It skips the users that have been written since.
-- Returns STATUS_OK, or nil if the team does not exist.
--#include roster_removal.lua
return runIdempotent(function()
  if not isTeamLive() then
    return nil
  end
  local loggedVersions = redis.call('ZMSCORE', rosterChangesKey, unpack(userIDs))
  local revertedIDs, revertedEntries, removedIDs = {}, {}, {}
  for i, record in ipairs(redis.call('HMGET', rosterKey, unpack(userIDs))) do
    if record and tonumber(loggedVersions[i] or 0) <= version then
      table.insert(revertedIDs, userIDs[i])
      if oldRoles[i] == REMOVED then
        table.insert(removedIDs, userIDs[i])
        table.insert(revertedEntries, logEntries[i])
      else
        redis.call('HSET', rosterKey, userIDs[i], record:match(ROSTER_RECORD_PATTERN) .. SEPARATOR .. oldRoles[i])
        table.insert(revertedEntries, userIDs[i])
      end
    end
  end
  if #removedIDs > 0 then
    deleteFromRoster(removedIDs)
  end
  if #revertedIDs > 0 then
    addWithScore(pendingMembersKey, logRosterChanges(revertedEntries), revertedIDs)
  end
  return STATUS_OK
end)
