-- Deletes the terms in termIDs and their popularity scores.
-- Returns the number of terms deleted, or nil if the collection does not exist.
--#include collection.lua
return runIdempotent(function()
  local collection = getCollection()
  if not collection then
    return nil
  end
  local removedCount = redis.call('HDEL', termsKey, unpack(termIDs))
  if removedCount > 0 then
    redis.call('HDEL', popularityKey, unpack(termIDs))
    appendChange(collection, KIND_TERMS, termIDs)
  end
  return removedCount
end)
