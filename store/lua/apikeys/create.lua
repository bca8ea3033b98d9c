-- Stores the record of an API key.
-- Returns STATUS_OK, or nil if there are maxKeys already.
--#include commit_markers.lua
return runIdempotent(function()
  if redis.call('HLEN', apiKeysKey) >= maxKeys then
    return nil
  end
  redis.call('HSET', apiKeysKey, keyID, record)
  setCommitMarkers(commitMarkerKeys)
  return STATUS_OK
end)
