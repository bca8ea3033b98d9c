-- Deletes the popularity scores of deleted terms, in the HSCAN page at cursor.
-- Returns the next cursor.
local nextCursor, idsAndRecords = unpack(redis.call('HSCAN', popularityKey, cursor, 'COUNT', 200))
for i = 1, #idsAndRecords, 2 do
  if redis.call('HEXISTS', termsKey, idsAndRecords[i]) == 0 then
    redis.call('HDEL', popularityKey, idsAndRecords[i])
  end
end
return nextCursor
