#!lua flags=allow-oom
-- Sets the session cutoff, unless the stored one is later.
-- Returns the resulting cutoff.
--#include commit_markers.lua
local result = math.max(cutoff, tonumber(redis.call('GET', cutoffKey) or 0))
redis.call('SET', cutoffKey, result)
setCommitMarkers(commitMarkerKeys)
return result
