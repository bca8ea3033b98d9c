-- Deletes the terms whose weight plus popularity is below minWeight, in the HSCAN page at cursor.
-- With isDryRun, it only counts them.
-- Returns {next cursor, pruned count}, or nil if the collection does not exist.
--#include term_changes.lua
--#include popularity.lua
local reply

-- Only a page with deletions stores its reply: at maxmemory, Redis would reject
-- the idempotency key as a script's first write.
return runIdempotent(function()
  local collection = getCollection()
  if not collection then
    return nil
  end
  local nextCursor, idsAndRecords = unpack(redis.call('HSCAN', termsKey, cursor, 'COUNT', 200))
  local prunedIDs = {}
  for i = 1, #idsAndRecords, 2 do
    local id, weight = idsAndRecords[i], tonumber(idsAndRecords[i + 1]:match(TERM_WEIGHT_PATTERN)) or 0
    if weight < minWeight and weight + getDecayedWeight(redis.call('HGET', popularityKey, id), today) < minWeight then
      prunedIDs[#prunedIDs + 1] = id
    end
  end
  reply = {nextCursor, #prunedIDs}
  if #prunedIDs == 0 or isDryRun then
    return nil
  end
  redis.call('HDEL', termsKey, unpack(prunedIDs))
  redis.call('HDEL', popularityKey, unpack(prunedIDs))
  appendTermChanges(collection, prunedIDs)
  return reply
end) or reply
