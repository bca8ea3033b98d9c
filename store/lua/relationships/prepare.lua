-- Step 2, on the replica: stores the write intent, and checks the capacity of targetList.
-- Returns {the user's canonical username or '' if the user does not exist, 1 if the list has capacity or 0}.
--#include relationship.lua
if redis.call('EXISTS', userKey, relationshipsKey, writeIntentsKey) > 0 then
  redis.call('HSET', writeIntentsKey, peerID, writeIntent)
end
-- Published here too, because step 4 does not run after a crash.
if getOwnState(writeIntent) == FRIEND then
  publish(channel, FRIEND_ADD_PENDING .. peerID)
end
return {redis.call('HGET', userKey, FIELD_USERNAME_KEY) or '', hasCapacity(targetList, maxListLength) and 1 or 0}
