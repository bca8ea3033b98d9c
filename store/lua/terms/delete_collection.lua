-- Deletes a collection, and aborts its replacement. Redis frees its memory in the background.
-- Returns STATUS_OK, or nil if the collection does not exist.
--#include collection.lua
return runIdempotent(function()
  if redis.call('HDEL', collectionsKey, collectionName) == 0 then
    return nil
  end
  redis.call('UNLINK', termsKey, popularityKey, changesKey, missesKey, missTimesKey, stagedTermsKey, importLeasesKey)
  redis.call('HDEL', stagingOwnersKey, collectionName)
  publishPartitionChange(true)
  return STATUS_OK
end)
