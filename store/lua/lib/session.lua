-- Session expiry. Requires sessionParams.
-- sessionsKey is a hash: session ID -> record; see encodeSession.
local now, idleTimeout, lifetime, activityInterval, sessionCutoff = struct.unpack(SESSION_CLOCK_FORMAT, sessionClock)

-- getSessionTimes returns when a session was last active and when it was created,
-- or nil if record is false or the session has expired, or was created at or before sessionCutoff.
local function getSessionTimes(record)
  if not record then
    return nil
  end
  local createdAt, lastSeenAt = struct.unpack(SESSION_TIMES_FORMAT, record)
  if now < lastSeenAt + idleTimeout and now < createdAt + lifetime and createdAt > sessionCutoff then
    return lastSeenAt, createdAt
  end
  return nil
end

-- recordLastSeen stores now in the user hash at key, where it outlives the sessions, unless that has a later time.
local function recordLastSeen(key)
  if now > tonumber(redis.call('HGET', key, FIELD_LAST_SEEN_AT) or 0) then
    redis.call('HSET', key, FIELD_LAST_SEEN_AT, now)
  end
end
