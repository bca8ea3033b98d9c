-- Starts a replacement, superseding one that is running or has crashed.
-- Returns STATUS_OK.
--#include lease.lua
return runIdempotent(function()
  redis.call('HSET', stagingOwnersKey, collectionName, importToken)
  redis.call('PEXPIRE', stagingOwnersKey, stagingTTL)
  redis.call('UNLINK', stagedTermsKey)
  renewLease(importLeasesKey, importToken, IMPORT_LEASE_TTL)
  return STATUS_OK
end)
