#!lua flags=allow-oom
-- Leases up to maxCount jobs with the earliest due times by rescheduling them at leaseExpiry.
-- If the reply is lost, they are redelivered then.
-- Returns {ID, job or '' if the stream lacks it, number of failures} for each.
--#include sorted_set.lua
local ids = redis.call('ZRANGE', scheduleKey, '-inf', now, 'BYSCORE', 'LIMIT', 0, maxCount)
if #ids == 0 then
  return {}
end
addWithScore(scheduleKey, leaseExpiry, ids)
local jobs, failureCounts = {}, redis.call('HMGET', failuresKey, unpack(ids))
for i, id in ipairs(ids) do
  local entry = redis.call('XRANGE', streamKey, id, id)[1]
  jobs[i] = {id, entry and entry[2][2] or '', tonumber(failureCounts[i] or 0)}
end
return jobs
