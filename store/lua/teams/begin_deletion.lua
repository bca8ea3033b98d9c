#!lua flags=allow-oom
-- Marks a team as being deleted, after which it is not listed, and its roster and its set of partitions cannot grow.
-- Returns STATUS_OK.
--#include team.lua
--#include version.lua
if isTeamLive() then
  redis.call('HSET', teamKey, FIELD_DELETING, 1, FIELD_VERSION, getNextVersion(redis.call('HGET', teamKey, FIELD_VERSION)))
  redis.call('ZREM', teamIndexKey, teamID)
end
return STATUS_OK
