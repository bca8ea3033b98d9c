-- Changes fields of a webhook.
-- Returns 1 if it exists, and otherwise 0.
--#include user_fields.lua
local exists = redis.call('EXISTS', webhookKey)
if exists == 1 then
  setFields(webhookKey, fields)
end
return exists
