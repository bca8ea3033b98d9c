-- Lua's stack limits unpack to about 8,000 values.
local MAX_UNPACK_COUNT = 1000

-- getFields is HMGET for any number of fields. The value of a missing field is ''.
local function getFields(key, fields)
  local values = {}
  for first = 1, #fields, MAX_UNPACK_COUNT do
    local chunk = redis.call('HMGET', key, unpack(fields, first, math.min(first + MAX_UNPACK_COUNT - 1, #fields)))
    for i = 1, #chunk do
      values[first + i - 1] = chunk[i] or ''
    end
  end
  return values
end
