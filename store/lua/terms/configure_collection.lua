-- Sets a collection's visibility and pickWeight, unless they are '', and creates it if necessary. A TEAM_ONLY
-- collection gets another visibility only if the caller has found the partitions named emptyPartitionName empty,
-- and no write has invalidated its emptinessToken since.
-- Returns STATUS_OK; STATUS_PRECONDITION_FAILED if the collection is not empty; or nil if there are too many collections.
--#include collection.lua
return runIdempotent(function()
  local collection = getOrCreateAnyCollection()
  if not collection then
    return nil
  end
  local partitionName = getPartitionName(collection)
  if visibility == TEAM_ONLY then
    if redis.call('EXISTS', termsKey) == 1 then
      return STATUS_PRECONDITION_FAILED
    end
    collection.visibility = TEAM_ONLY .. (partitionName or newPartitionName)
  elseif visibility ~= '' then
    if partitionName and (partitionName ~= emptyPartitionName or redis.call('SREM', emptinessChecksKey, emptinessToken) == 0) then
      return STATUS_PRECONDITION_FAILED
    end
    collection.visibility = visibility
  end
  collection.pickWeight = pickWeight ~= '' and pickWeight or collection.pickWeight
  appendChange(collection, KIND_WEIGHTS)
  return STATUS_OK
end)
