-- Adds job to the stream, and schedules it at dueAt.
-- Returns its ID.
return runIdempotent(function()
  local id = redis.call('XADD', streamKey, '*', FIELD_JOB, job)
  redis.call('ZADD', scheduleKey, dueAt, id)
  return id
end)
