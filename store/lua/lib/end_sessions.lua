-- endSessions deletes every session in the hash at key except exceptID, which may be
-- nil or false. It returns their IDs, for Sessions.cleanUpEnded.
local function endSessions(key, exceptID)
  local endedIDs = {}
  for _, id in ipairs(redis.call('HKEYS', key)) do
    if id ~= exceptID then
      redis.call('HDEL', key, id)
      endedIDs[#endedIDs + 1] = id
    end
  end
  return endedIDs
end
