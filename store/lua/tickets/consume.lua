-- Deletes ticketKey. Returns 1, or nil if it does not exist.
return runIdempotent(function()
  return redis.call('DEL', ticketKey) == 1 and 1 or nil
end)
