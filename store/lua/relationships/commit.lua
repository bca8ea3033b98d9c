-- Step 3, on the primary: writes newRecord and releases the lease. This is the commit point.
-- Returns STATUS_OK, STATUS_NOT_FOUND (the record is deleted), STATUS_LIMIT_REACHED (it is
-- unchanged), or nil if the lease is lost or the user no longer has usernameKey.
--#include relationship.lua
return runIdempotent(function()
  if redis.call('GET', leaseKey) ~= nonce then
    return nil
  end
  local record, status = newRecord, STATUS_OK
  local currentUsernameKey = redis.call('HGET', userKey, FIELD_USERNAME_KEY)
  if not currentUsernameKey then
    record, status = NO_RELATIONSHIP, STATUS_NOT_FOUND
  elseif currentUsernameKey ~= usernameKey then
    return nil
  elseif not hasCapacity(targetList, maxListLength) then
    record, status = getRecord(peerID), STATUS_LIMIT_REACHED
  end
  setRecord(record)
  redis.call('DEL', leaseKey)
  return status
end)
