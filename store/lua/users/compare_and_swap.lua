-- Sets a string to newValue if it equals expectedValue. In both, '' stands for a missing key.
-- Returns the resulting value, so a resend gets the same reply.
local value = redis.call('GET', key) or ''
if value ~= expectedValue then
  return value
end
if newValue == '' then
  redis.call('DEL', key)
else
  redis.call('SET', key, newValue)
end
return newValue
