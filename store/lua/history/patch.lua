-- Applies changes of documents to a user's entries in place; if teamID is not '', only to the entries of that
-- generation of the team.
-- A title or metadata is written only if its stored version is older than version, so changes commute.
-- Returns STATUS_OK.
--#include history.lua
--#include history_tokens.lua
--#include history_record.lua
--#include publish.lua

local function patchEntry(documentID, record, newTitle, newMetadata)
  local titleVersion, metadataVersion, entryTeamID = parseAnnotations(record)
  local position, timeAndOperation, title = record:match(HISTORY_PARTS_PATTERN)
  local oldMetadata = redis.call('HGET', entriesKey, SEPARATOR .. documentID) or ''
  local oldTitle, metadata = title, oldMetadata
  if newTitle ~= UNCHANGED and tonumber(titleVersion) < tonumber(version) then
    title, titleVersion = newTitle, version
  end
  if newMetadata ~= UNCHANGED and tonumber(metadataVersion) < tonumber(version) then
    metadata, metadataVersion = newMetadata, version
  end
  record = formatRecord(position, titleVersion, metadataVersion, entryTeamID, timeAndOperation, title)
  redis.call('HSET', entriesKey, documentID, record)
  if metadata ~= oldMetadata then
    setMetadata(documentID, metadata)
  end
  if title ~= oldTitle or metadata ~= oldMetadata then
    publish(channel, HISTORY_UPDATED .. documentID .. SEPARATOR .. record .. SEPARATOR .. metadata)
  end
end

local function removeEntry(documentID, record, entryTeamID)
  if getOperationVersion(select(2, record:match(HISTORY_PARTS_PATTERN))) < tonumber(version) then
    deleteEntry(documentID)
    publish(channel, HISTORY_REMOVED .. documentID)
  elseif entryTeamID ~= '' then
    -- The entry was recorded after the patch, so it loses only the texts that it kept from before.
    patchEntry(documentID, record, '', '')
  end
end

if teamID ~= '' and (redis.call('HGET', membershipsKey, teamID) or ''):match(MEMBERSHIP_GENERATION_PATTERN) ~= generation then
  return STATUS_OK
end
-- If the limit was lowered, an entry from beyond it must be neither exposed by a removal nor published.
trimHistory(redis.call('ZCARD', orderKey))
for i, record in ipairs(redis.call('HMGET', entriesKey, unpack(documentIDs))) do
  local _, _, entryTeamID = parseAnnotations(record)
  if record and (teamID == '' or entryTeamID == teamID) then
    invalidateTokens()
    if titles[i] == REMOVED then
      removeEntry(documentIDs[i], record, entryTeamID)
    else
      patchEntry(documentIDs[i], record, titles[i], metadataValues[i])
    end
  end
end
return STATUS_OK
