#!lua flags=allow-oom
-- If the webhook's cursor is expectedCursor, sets it to newCursor and makes the events with entryIDs due.
-- A deletion must be delivered, so this also runs at maxmemory.
-- Returns 1 if it did, and otherwise 0.
--#include sorted_set.lua
if tonumber(redis.call('HGET', webhookKey, FIELD_WEBHOOK_CURSOR)) ~= expectedCursor then
  return 0
end
redis.call('HSET', webhookKey, FIELD_WEBHOOK_CURSOR, string.format('%d', newCursor))
if #entryIDs > 0 then
  addWithScore(scheduleKey, now, entryIDs)
end
return 1
