-- renewLease adds token to the set of lease holders at key. The set expires as a whole
-- once no holder renews it, so a crash needs no cleanup.
local function renewLease(key, token, ttl)
  redis.call('SADD', key, token)
  redis.call('PEXPIRE', key, ttl)
end
