-- setFields writes alternating names and values to the hash at key. An empty value deletes its field.
local function setFields(key, namesAndValues)
  local writes, deletedNames = {}, {}
  for i = 1, #namesAndValues, 2 do
    local name, value = namesAndValues[i], namesAndValues[i + 1]
    if value == '' then
      deletedNames[#deletedNames + 1] = name
    else
      writes[#writes + 1], writes[#writes + 2] = name, value
    end
  end
  if #writes > 0 then
    redis.call('HSET', key, unpack(writes))
  end
  -- Deletions come last: Redis enforces maxmemory only until a script's first write, which HDEL always passes.
  if #deletedNames > 0 then
    redis.call('HDEL', key, unpack(deletedNames))
  end
end

-- hasFields reports whether the hash at key has these alternating names and values, so that setFields would change nothing.
local function hasFields(key, namesAndValues)
  for i = 1, #namesAndValues, 2 do
    if (redis.call('HGET', key, namesAndValues[i]) or '') ~= namesAndValues[i + 1] then
      return false
    end
  end
  return true
end
