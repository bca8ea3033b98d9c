-- A collection's misses; see terms_misses.go for the layout. Requires missParams.

local function removeMiss(prefix)
  redis.call('ZREM', missesKey, prefix)
  redis.call('ZREM', missTimesKey, prefix)
end

-- renewMissKeys makes Redis delete both keys after MISS_TTL, even if no server is running.
local function renewMissKeys()
  redis.call('PEXPIRE', missesKey, MISS_TTL)
  redis.call('PEXPIRE', missTimesKey, MISS_TTL)
end

-- removeExpiredMisses removes the misses whose time, negated or not, is MISS_TTL or more before nowMillis.
local function removeExpiredMisses(nowMillis)
  local cutoff = nowMillis - MISS_TTL
  for _, prefix in ipairs(redis.call('ZRANGE', missTimesKey, -cutoff, cutoff, 'BYSCORE')) do
    removeMiss(prefix)
  end
end
