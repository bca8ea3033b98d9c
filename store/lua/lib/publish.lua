-- publish sends message to a sharded channel. A failure is ignored, so that the
-- script's writes succeed even if the ACL allows no channels.
local function publish(channelName, message)
  redis.pcall('SPUBLISH', channelName, message)
end
