#!lua flags=allow-oom
-- Deletes an API key.
-- Returns STATUS_OK, or nil if it does not exist.
--#include commit_markers.lua
return runIdempotent(function()
  if redis.call('HDEL', apiKeysKey, keyID) == 0 then
    return nil
  end
  redis.call('HDEL', lastUsesKey, keyID)
  setCommitMarkers(commitMarkerKeys)
  return STATUS_OK
end)
