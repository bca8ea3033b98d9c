-- Creates a TEAM_ONLY collection, unless a collection of any visibility has its name.
-- Returns STATUS_OK, or nil if there are too many collections.
--#include collection.lua
if getAnyCollection() then
  return STATUS_OK
end
local collection = getOrCreateAnyCollection()
if not collection then
  return nil
end
collection.visibility = TEAM_ONLY .. newPartitionName
appendChange(collection, KIND_WEIGHTS)
return STATUS_OK
