#!lua flags=allow-oom
-- Step 3: drops abortedRecords, and moves those of committedRecords that are still pending to the feed.
-- events and accountIDs are parallel to committedRecords.
-- Returns the number of events appended.
--#include sorted_set.lua
if #abortedRecords > 0 then
  redis.call('ZREM', pendingKey, unpack(abortedRecords))
end
local lastAppended = tonumber(redis.call('GET', sequenceKey) or 0)
local sequence, indexMembers = lastAppended, {}
for i, record in ipairs(committedRecords) do
  if redis.call('ZREM', pendingKey, record) == 1 then
    sequence = sequence + 1
    redis.call('XADD', feedKey, string.format('%d-0', sequence), FIELD_JOB, events[i])
    if accountIDs[i] ~= '' then
      table.insert(indexMembers, string.format(ACCOUNT_INDEX_FORMAT, accountIDs[i], sequence))
    end
  end
end
if #indexMembers > 0 then
  addWithScore(accountEventsKey, '0', indexMembers)
end
redis.call('INCRBY', sequenceKey, sequence - lastAppended)
return sequence - lastAppended
