#!lua flags=allow-oom
-- Sets the number of failures of the job jobID and schedules it at dueAt, unless it has been acknowledged.
-- Returns 1 if it was scheduled, and otherwise 0.
if not redis.call('ZSCORE', scheduleKey, jobID) then
  return 0
end
redis.call('HSET', failuresKey, jobID, failureCount)
redis.call('ZADD', scheduleKey, dueAt, jobID)
return 1
