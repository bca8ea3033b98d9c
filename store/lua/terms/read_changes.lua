-- Reads up to MAX_ENTRIES changes after afterCursor, and the collection's current state. If there is
-- a gap, or afterCursor is not in Redis's history, it returns KIND_ALL and the head as the cursor.
-- Returns {record or '', term count, 1 if an import is running or 0, cursor, the kind with the
-- widest scope, joined term IDs}, or nil if the collection does not exist.
--#include collection.lua
local MAX_ENTRIES = 250
local SCOPE_RANK = {[KIND_WEIGHTS] = 1, [KIND_TERMS] = 2, [KIND_BULK] = 3, [KIND_ALL] = 4}

local collection = getAnyCollection()
if not collection then
  return nil
end

local cursor, widestKind, idLists = afterCursor, KIND_WEIGHTS, {}
if cursor ~= collection.head then
  local entries = cursor == UNKNOWN_CURSOR and {} or redis.call('XRANGE', changesKey, '(' .. cursor, '+', 'COUNT', MAX_ENTRIES)
  if #entries == 0 then
    widestKind = KIND_ALL
  end
  for _, entry in ipairs(entries) do
    local _, predecessor, _, kind, _, joinedIDs = unpack(entry[2])
    if predecessor ~= cursor then
      kind = KIND_ALL
    end
    if SCOPE_RANK[kind] > SCOPE_RANK[widestKind] then
      widestKind = kind
    end
    if joinedIDs ~= '' then
      idLists[#idLists + 1] = joinedIDs
    end
    cursor = entry[1]
  end
  if widestKind == KIND_ALL then
    cursor = collection.head
  end
end
return {
  redis.call('HGET', collectionsKey, collectionName) or '', redis.call('HLEN', termsKey), redis.call('EXISTS', importLeasesKey),
  cursor, widestKind, table.concat(idLists, SEPARATOR),
}
