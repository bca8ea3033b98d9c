-- Records that an API key was used at now.
-- Returns 1 if the key exists, and otherwise 0.
local exists = redis.call('HEXISTS', apiKeysKey, keyID)
if exists == 1 then
  redis.call('HSET', lastUsesKey, keyID, string.format('%d', now))
end
return exists
