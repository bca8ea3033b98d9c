-- The record of a history entry; see history.go for the layout.

-- parseAnnotations returns the title version, the metadata version and the team ID of record, which may be false.
local function parseAnnotations(record)
  local titleVersion, metadataVersion, entryTeamID = (record or ''):match(HISTORY_ANNOTATIONS_PATTERN)
  return titleVersion or '0', metadataVersion or '0', entryTeamID or ''
end

local function formatRecord(position, titleVersion, metadataVersion, entryTeamID, timeAndOperation, title)
  if entryTeamID ~= '' or titleVersion ~= '0' or metadataVersion ~= '0' then
    position = table.concat({position, titleVersion, metadataVersion, entryTeamID}, ' ')
  end
  return position .. SEPARATOR .. timeAndOperation .. SEPARATOR .. title
end

-- In milliseconds; see DocumentPatch.
local MAX_CLOCK_SKEW = 500

-- getOperationVersion returns a version that is below that of each patch that may have followed the operation.
local function getOperationVersion(timeAndOperation)
  return (timeAndOperation:match('^%d+') - MAX_CLOCK_SKEW) * 1000
end
