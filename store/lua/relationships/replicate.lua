-- Step 4, on the replica: writes the committed record and deletes the write intent,
-- unless another transaction has replaced that intent.
-- Returns 1 if it wrote the record, and otherwise 0.
--#include relationship.lua
if redis.call('HGET', writeIntentsKey, peerID) ~= writeIntent then
  return 0
end
setRecord(newRecord)
return redis.call('HDEL', writeIntentsKey, peerID)
