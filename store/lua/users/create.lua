-- Creates a user. This is the commit point of its unique index entries, which leaseKey reserves.
-- Returns STATUS_OK, STATUS_EXISTS or STATUS_LEASE_EXPIRED.
--#include commit_markers.lua
return runIdempotent(function()
  if redis.call('EXISTS', leaseKey) == 0 then
    return nil
  end
  if redis.call('EXISTS', userKey) == 1 then
    return STATUS_EXISTS
  end
  redis.call('HSET', userKey, unpack(fields))
  -- A deleted user with this ID may have memberships that are yet to be removed.
  redis.call('DEL', leaseKey, membershipsKey)
  setCommitMarkers(commitMarkerKeys)
  return STATUS_OK
end) or STATUS_LEASE_EXPIRED
