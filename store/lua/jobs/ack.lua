-- Deletes the job jobID. Its entry stays if isStreamShared.
-- Returns 1 if it was scheduled, and otherwise 0.
if not isStreamShared then
  redis.call('XDEL', streamKey, jobID)
end
redis.call('HDEL', failuresKey, jobID)
return redis.call('ZREM', scheduleKey, jobID)
