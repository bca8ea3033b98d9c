-- Adds and updates the terms in idsAndRecords, and creates their collection if necessary.
-- An empty part of a record leaves the stored part unchanged.
-- Returns {added count, updated count}, or nil if getOrCreateCollection fails.
--#include term_changes.lua

local function mergeRecords(oldRecord, newRecord)
  local oldParts, parts = {oldRecord:match(TERM_PARTS_PATTERN)}, {newRecord:match(TERM_PARTS_PATTERN)}
  for i, part in ipairs(parts) do
    parts[i] = part ~= '' and part or oldParts[i]
  end
  return table.concat(parts, TERM_SEPARATOR)
end

return runIdempotent(function()
  local collection = getOrCreateCollection()
  if not collection then
    return nil
  end
  local ids, writes, addedCount = {}, {}, 0
  for i = 1, #idsAndRecords, 2 do
    ids[#ids + 1] = idsAndRecords[i]
  end
  for i, oldRecord in ipairs(redis.call('HMGET', termsKey, unpack(ids))) do
    local record = idsAndRecords[2 * i]
    -- A change without text must not recreate a term that was removed concurrently.
    if oldRecord or record:find(TERM_HAS_TEXT_PATTERN) then
      writes[#writes + 1] = ids[i]
      writes[#writes + 1] = oldRecord and mergeRecords(oldRecord, record) or record
      addedCount = addedCount + (oldRecord and 0 or 1)
    end
  end
  if #writes > 0 then
    redis.call('HSET', termsKey, unpack(writes))
  end
  appendTermChanges(collection, ids)
  return {addedCount, #writes / 2 - addedCount}
end)
