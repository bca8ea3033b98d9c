-- Creates a team with newGeneration unless it exists, and sets its name, which is encoded by OptionalUpdate.encode.
-- Returns {generation, name or ''}, or nil if the team is being deleted.
--#include version.lua
local generation, isDeleting = unpack(redis.call('HMGET', teamKey, FIELD_GENERATION, FIELD_DELETING))
if isDeleting then
  return nil
end
if not generation then
  generation = newGeneration
  redis.call('HSET', teamKey, FIELD_GENERATION, generation, FIELD_VERSION, getNextVersion(false))
  redis.call('ZADD', teamIndexKey, 0, teamID)
end
if name ~= UNCHANGED then
  redis.call('HSET', teamKey, FIELD_TEAM_NAME, name)
end
return {generation, redis.call('HGET', teamKey, FIELD_TEAM_NAME) or ''}
