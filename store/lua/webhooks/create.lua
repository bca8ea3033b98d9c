-- Stores a webhook and its secret, with its cursor at the end of the feed.
-- Returns STATUS_OK, or nil if there are maxWebhooks already.
--#include user_fields.lua
--#include commit_markers.lua
return runIdempotent(function()
  if redis.call('SCARD', webhookIDsKey) >= maxWebhooks then
    return nil
  end
  redis.call('SADD', webhookIDsKey, webhookID)
  redis.call('HSET', secretsKey, secretField, sealedSecret)
  redis.call('HSET', webhookKey, FIELD_WEBHOOK_CURSOR, redis.call('GET', sequenceKey) or '0')
  setFields(webhookKey, fields)
  setCommitMarkers(commitMarkerKeys)
  return STATUS_OK
end)
