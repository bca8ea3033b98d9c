#!lua flags=allow-oom
-- Adds records of changes that are about to be made. Those include deletions and revocations, so this also runs at maxmemory.
-- Returns STATUS_OK.
--#include sorted_set.lua
addWithScore(pendingKey, string.format('%d', now), records)
return STATUS_OK
