-- Sets the signing keys to newValue if they equal expectedValue, in which '' stands for a missing key.
-- addedSecrets alternates fields and values, and removedSecrets lists fields. Returns 1 if it did, and otherwise 0.
--#include commit_markers.lua
return runIdempotent(function()
  if (redis.call('GET', signingKeysKey) or '') ~= expectedValue then
    return nil
  end
  redis.call('SET', signingKeysKey, newValue)
  if #addedSecrets > 0 then
    redis.call('HSET', secretsKey, unpack(addedSecrets))
  end
  if #removedSecrets > 0 then
    redis.call('HDEL', secretsKey, unpack(removedSecrets))
  end
  setCommitMarkers(commitMarkerKeys)
  return 1
end) or 0
