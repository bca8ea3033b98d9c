-- Redis stores a small hash as a listpack, which it scans for each field: reading a page of 100 entries takes
-- nine times as long as from a hash table, which needs about 43 more bytes per entry. So only long histories
-- that are in use are converted. Redis converts them back when it loads a snapshot.

local MIN_HASH_TABLE_LENGTH = 32

-- convertToHashTable adds and deletes a field that exceeds the default hash-max-listpack-value.
local function convertToHashTable(entryCount)
  if entryCount >= MIN_HASH_TABLE_LENGTH then
    local field = SEPARATOR:rep(65)
    -- pcall, because a Redis that rejects writes must still serve reads.
    redis.pcall('HSET', entriesKey, field, '')
    redis.pcall('HDEL', entriesKey, field)
  end
end
