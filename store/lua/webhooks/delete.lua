#!lua flags=allow-oom
-- Deletes a webhook, its secret and its queue.
-- Returns STATUS_OK, or nil if it does not exist.
--#include commit_markers.lua
return runIdempotent(function()
  if redis.call('SREM', webhookIDsKey, webhookID) == 0 then
    return nil
  end
  redis.call('HDEL', secretsKey, secretField)
  redis.call('UNLINK', webhookKey, scheduleKey, failuresKey)
  setCommitMarkers(commitMarkerKeys)
  return STATUS_OK
end)
