-- Removes up to maxCount users whose deadline has passed from the online index, and publishes each.
-- Returns their number.
--#include publish.lua
local expiredIDs = redis.call('ZRANGE', onlineKey, '-inf', now, 'BYSCORE', 'LIMIT', 0, maxCount)
for _, id in ipairs(expiredIDs) do
  redis.call('ZREM', onlineKey, id)
  publish(channel, OFFLINE_PREFIX .. id)
end
return #expiredIDs
