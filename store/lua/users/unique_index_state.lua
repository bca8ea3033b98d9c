-- Classifies a unique index entry; see unique_index.go. An empty value stands for any.
-- Returns STATUS_COMMITTED, STATUS_PENDING or STATUS_STALE.
local storedValue = redis.call('HGET', userKey, field)
if storedValue and (value == '' or storedValue == value) then
  return STATUS_COMMITTED
end
return redis.call('EXISTS', leaseKey) == 1 and STATUS_PENDING or STATUS_STALE
