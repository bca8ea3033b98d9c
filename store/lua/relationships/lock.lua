-- Step 1, on the primary: takes the pair's lease, preempting any other transaction.
-- Returns {the user's canonical username or '' if the user does not exist, the record}.
--#include relationship.lua
redis.call('SET', leaseKey, nonce, 'PX', leaseTTL)
return {redis.call('HGET', userKey, FIELD_USERNAME_KEY) or '', getRecord(peerID)}
