#!lua flags=allow-oom
-- Deletes generationKeys, and the team's record unless the team has been created again.
-- Returns STATUS_OK.
redis.call('UNLINK', unpack(generationKeys))
if redis.call('HGET', teamKey, FIELD_GENERATION) == generation then
  redis.call('DEL', teamKey)
end
return STATUS_OK
