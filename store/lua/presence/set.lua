-- Writes the deadline of each of userIDs to the online index, where '0' means offline, and publishes the transitions.
-- It skips a user for whom the same or a later version has been written; see presence_refresh.go.
-- Returns STATUS_OK.
--#include publish.lua
local storedVersions, versionNumber = redis.call('MGET', unpack(versionKeys)), tonumber(version)

local function writeDeadline(i)
  if versionNumber <= tonumber(storedVersions[i] or 0) then
    return
  end
  if deadlines[i] == '0' then
    if redis.call('ZREM', onlineKey, userIDs[i]) == 1 then
      publish(channel, OFFLINE_PREFIX .. userIDs[i])
    end
  elseif redis.call('ZADD', onlineKey, deadlines[i], userIDs[i]) == 1 then
    publish(channel, ONLINE_PREFIX .. userIDs[i])
  end
  redis.call('SET', versionKeys[i], version, 'PX', versionTTL)
end

-- Removals come first: Redis enforces maxmemory only until a script's first write, which ZREM always passes.
for _, isRemoval in ipairs({true, false}) do
  for i, deadline in ipairs(deadlines) do
    if (deadline == '0') == isRemoval then
      writeDeadline(i)
    end
  end
end
return STATUS_OK
