#!lua flags=allow-oom
-- Step 3: removes those of userIDs from the pending set that have not been written again since version.
-- Returns STATUS_OK.
for i, pendingVersion in ipairs(redis.call('ZMSCORE', pendingMembersKey, unpack(userIDs))) do
  if pendingVersion and tonumber(pendingVersion) <= version then
    redis.call('ZREM', pendingMembersKey, userIDs[i])
  end
end
return STATUS_OK
