#!lua flags=no-writes
-- Reads up to limit events that follow the sequence number after, or the first ones if that is 0; see EventQuery.
-- Returns {last expired sequence number, last appended one, the page, the event at after, the last event}.
-- The last three are lists of alternating entry IDs and events.
local lastAppended = tonumber(redis.call('GET', sequenceKey) or 0)
local from, to = after + 1, lastAppended + 1
if isNewestFirst then
  from, to = after == 0 and lastAppended or after - 1, 0
end

local function readEntry(sequence)
  return redis.call('XRANGE', feedKey, string.format('%d', sequence), string.format('%d', sequence))[1]
end

local function readPage()
  if accountID == '' then
    return redis.call(isNewestFirst and 'XREVRANGE' or 'XRANGE', feedKey, string.format('%d', from), string.format('%d', to), 'COUNT', limit)
  end
  local range = {'[' .. ACCOUNT_INDEX_FORMAT:format(accountID, from), '[' .. ACCOUNT_INDEX_FORMAT:format(accountID, to), 'BYLEX', 'LIMIT', 0, limit}
  range[#range + 1] = isNewestFirst and 'REV' or nil
  local entries = {}
  for _, member in ipairs(redis.call('ZRANGE', accountEventsKey, unpack(range))) do
    entries[#entries + 1] = readEntry(tonumber(member:match('%x+$'), 16))
  end
  return entries
end

local function flatten(entries)
  local idsAndEvents = {}
  for i, entry in ipairs(entries) do
    idsAndEvents[2 * i - 1], idsAndEvents[2 * i] = entry[1], entry[2][2]
  end
  return idsAndEvents
end

return {lastAppended - redis.call('XLEN', feedKey), lastAppended, flatten(readPage()), flatten({readEntry(after)}), flatten({readEntry(lastAppended)})}
