-- For scripts that may be one batch of a bulk write. Requires importParams.
--#include collection.lua
--#include lease.lua

-- appendTermChanges lists changedIDs in the change stream. In a bulk write, which has an importToken,
-- it instead makes servers wait for the import lease to end and then reload, which is faster.
local function appendTermChanges(c, changedIDs)
  if importToken == '' then
    appendChange(c, KIND_TERMS, changedIDs)
  else
    appendChange(c, KIND_BULK)
    renewLease(importLeasesKey, importToken, IMPORT_LEASE_TTL)
  end
end
