-- For the steps of a replacement. Requires stagingParams.
-- stagingOwnersKey is a hash: collection name -> token of the import that owns its stagedTermsKey.

local function ownsStaging()
  return redis.call('HGET', stagingOwnersKey, collectionName) == importToken
end
