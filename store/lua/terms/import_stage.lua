-- Adds idsAndRecords to the staged terms. A resend writes the same values again.
-- Returns {added count, updated count} relative to the current terms, or nil if the import was superseded.
--#include staging.lua
--#include lease.lua
if not ownsStaging() then
  return nil
end
redis.call('HSET', stagedTermsKey, unpack(idsAndRecords))
redis.call('PEXPIRE', stagedTermsKey, stagingTTL)
redis.call('PEXPIRE', stagingOwnersKey, stagingTTL)
renewLease(importLeasesKey, importToken, IMPORT_LEASE_TTL)
local updatedCount = 0
if redis.call('EXISTS', termsKey) == 1 then
  for i = 1, #idsAndRecords, 2 do
    updatedCount = updatedCount + redis.call('HEXISTS', termsKey, idsAndRecords[i])
  end
end
return {#idsAndRecords / 2 - updatedCount, updatedCount}
