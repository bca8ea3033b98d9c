-- Adds and removes entries of one shard of the account index.
-- Returns STATUS_OK.
--#include sorted_set.lua
if #addedEntries > 0 then
  addWithScore(indexKey, '0', addedEntries)
end
if #removedEntries > 0 then
  redis.call('ZREM', indexKey, unpack(removedEntries))
end
return STATUS_OK
