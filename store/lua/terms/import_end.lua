-- Releases an import's lease. It deletes the staged terms if this import owns them or no import is running.
-- Returns STATUS_OK.
--#include staging.lua
redis.call('SREM', importLeasesKey, importToken)
if ownsStaging() or redis.call('EXISTS', importLeasesKey) == 0 then
  redis.call('UNLINK', stagedTermsKey)
  redis.call('HDEL', stagingOwnersKey, collectionName)
end
return STATUS_OK
