-- Adds pickWeight, or the collection's if that is '', to the popularity of termID, unless the
-- user's picks of today contain pickDigest already. That check also makes a resend harmless.
-- Returns STATUS_OK or STATUS_NOT_FOUND (the term), or nil if the collection does not exist.
--#include collection.lua
--#include popularity.lua
local collection = getCollection()
if not collection then
  return nil
end
if redis.call('HEXISTS', termsKey, termID) == 0 then
  return STATUS_NOT_FOUND
end
if redis.call('SISMEMBER', picksKey, pickDigest) == 1 then
  return STATUS_OK
end
redis.call('SADD', picksKey, pickDigest)
redis.call('PEXPIRE', picksKey, DAY_LENGTH, 'NX')

pickWeight = pickWeight ~= '' and pickWeight or collection.pickWeight
local record = redis.call('HGET', popularityKey, termID)
-- The day never decreases, or a server whose clock is behind would apply a day's decay twice.
local day = math.max(today, record and record:match(' (%S+)') or 0)
redis.call('HSET', popularityKey, termID, string.format('%.17g %d', getDecayedWeight(record, day) + pickWeight, day))
appendChange(collection, KIND_WEIGHTS, {termID})
return STATUS_OK
