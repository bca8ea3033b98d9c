-- Counts pickDigest against a user's daily limit, unless it has been counted already.
-- Returns STATUS_OK, STATUS_EXISTS or STATUS_LIMIT_REACHED.
if redis.call('SISMEMBER', dailyPicksKey, pickDigest) == 1 then
  return STATUS_EXISTS
end
if redis.call('SCARD', dailyPicksKey) >= MAX_DAILY_PICKS then
  return STATUS_LIMIT_REACHED
end
redis.call('SADD', dailyPicksKey, pickDigest)
redis.call('PEXPIRE', dailyPicksKey, DAY_LENGTH, 'NX')
return STATUS_OK
