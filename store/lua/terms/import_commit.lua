-- Replaces a collection's terms with the staged ones, and creates it if necessary.
-- Returns {STATUS_OK, previous term count}; {STATUS_PRECONDITION_FAILED, 0} if the import was
-- superseded or fewer than stagedCount terms are staged; or nil if getOrCreateCollection fails.
--#include collection.lua
--#include staging.lua
return runIdempotent(function()
  if not ownsStaging() or redis.call('HLEN', stagedTermsKey) ~= stagedCount then
    return {STATUS_PRECONDITION_FAILED, 0}
  end
  local collection = getOrCreateCollection()
  if not collection then
    return nil
  end
  local previousCount = redis.call('HLEN', termsKey)
  -- RENAME alone would free the old terms synchronously, which blocks every client.
  redis.call('UNLINK', termsKey)
  redis.call('RENAME', stagedTermsKey, termsKey)
  redis.call('PERSIST', termsKey)
  redis.call('HDEL', stagingOwnersKey, collectionName)
  appendChange(collection, KIND_ALL)
  return {STATUS_OK, previousCount}
end)
