-- Removal from a roster. Requires rosterRemovalParams.
--#include roster.lua
--#include publish.lua

-- deleteFromRoster deletes those of removedIDs, of which there must be at least one, that are in the roster.
local function deleteFromRoster(removedIDs)
  local listMembers, nameEntries = {}, {}
  for i, record in ipairs(redis.call('HMGET', rosterKey, unpack(removedIDs))) do
    if record then
      listMembers[#listMembers + 1] = record:match(ROSTER_RECORD_PATTERN) .. LIST_MEMBER_SEPARATOR .. removedIDs[i]
      nameEntries[#nameEntries + 1] = NAME_ENTRY_PREFIX .. removedIDs[i]
    end
  end
  if #listMembers > 0 then
    redis.call('HDEL', rosterKey, unpack(removedIDs))
    redis.call('ZREM', memberListKey, unpack(listMembers))
    redis.call('ZREM', rosterChangesKey, unpack(removedIDs))
    redis.call('ZREM', rosterChangesKey, unpack(nameEntries))
    publish(channel, table.concat(listMembers, SEPARATOR))
  end
end
