-- Sets the user's unlock nonce.
-- Returns STATUS_OK, or nil if the user does not exist.
--#include commit_markers.lua
if redis.call('EXISTS', userKey) == 0 then
  return nil
end
redis.call('HSET', userKey, FIELD_UNLOCK_NONCE, nonce)
setCommitMarkers(commitMarkerKeys)
return STATUS_OK
