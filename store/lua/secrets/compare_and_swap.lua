-- Sets a field to newValue if it equals expectedValue. An empty newValue deletes the field.
-- Returns 1 if the field now has newValue, and otherwise 0, so a resend gets the same reply.
local value = redis.call('HGET', secretsKey, field) or ''
if value ~= expectedValue then
  return value == newValue and 1 or 0
end
if newValue == '' then
  redis.call('HDEL', secretsKey, field)
else
  redis.call('HSET', secretsKey, field, newValue)
end
return 1
