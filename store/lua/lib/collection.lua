-- A collection's record and change stream; see terms_collection.go for the layout. Requires collectionParams.
--#include publish.lua

-- Whether the collection is one team's partition; see terms_partition.go.
local isPartition = teamGeneration ~= ''

-- The stream retains between one and two times streamBytes.
local streamBytes = (isPartition and 1 or 4) * 1024 * 1024
local ENTRY_OVERHEAD_BYTES = 48

local function newCollection()
  return {
    head = INITIAL_CURSOR, generation = INITIAL_CURSOR, visibility = SIGNED_IN, pickWeight = DEFAULT_PICK_WEIGHT,
    trimID = INITIAL_CURSOR, bytesSinceTrim = 0,
  }
end

-- getAnyCollection returns the collection, or nil if it does not exist.
local function getAnyCollection()
  local record = redis.call('HGET', collectionsKey, collectionName)
  if not record then
    return collectionName == DEFAULT_COLLECTION and newCollection() or nil
  end
  local c = {}
  c.head, c.generation, c.visibility, c.pickWeight, c.trimID, c.bytesSinceTrim, c.firstCursor =
    record:match('(%S+) (%S+) (%S+) (%S+) (%S+) (%S+) ?(%S*)')
  return c
end

-- getOrCreateAnyCollection returns nil if a new collection would exceed MAX_COLLECTIONS, or would be
-- a partition, whose team may have been deleted. A new collection is stored by its first appendChange.
local function getOrCreateAnyCollection()
  return getAnyCollection() or not isPartition and redis.call('HLEN', collectionsKey) < MAX_COLLECTIONS and newCollection() or nil
end

-- getPartitionName returns nil unless the collection c is TEAM_ONLY.
local function getPartitionName(c)
  return c.visibility:match('^' .. TEAM_ONLY .. '(.+)')
end

-- The next two functions return nil for a TEAM_ONLY collection too, which has no terms of its own.

local function getCollection()
  local c = getAnyCollection()
  return c and not getPartitionName(c) and c or nil
end

local function getOrCreateCollection()
  local c = getOrCreateAnyCollection()
  return c and not getPartitionName(c) and c or nil
end

local function publishPartitionChange(isDeleted)
  if isPartition then
    publish(partitionChannel, teamGeneration .. SEPARATOR .. collectionName .. (isDeleted and SEPARATOR or ''))
  end
end

-- appendChange appends an entry to the change stream, and stores the collection c. kind is a
-- KIND_ constant. Each entry names its predecessor, so that a reader can detect a gap.
local function appendChange(c, kind, changedIDs)
  local joinedIDs = table.concat(changedIDs or {}, SEPARATOR)
  c.head = redis.call('XADD', changesKey, '*', 'after', c.head, 'kind', kind, 'ids', joinedIDs)
  c.firstCursor = c.firstCursor or c.head
  if kind == KIND_ALL then
    c.generation = c.head
  end
  c.bytesSinceTrim = c.bytesSinceTrim + #joinedIDs + ENTRY_OVERHEAD_BYTES
  if c.bytesSinceTrim > streamBytes then
    redis.call('XTRIM', changesKey, 'MINID', '~', c.trimID, 'LIMIT', 0)
    c.trimID, c.bytesSinceTrim = c.head, 0
  end
  redis.call('HSET', collectionsKey, collectionName,
    table.concat({c.head, c.generation, c.visibility, c.pickWeight, c.trimID, c.bytesSinceTrim, c.firstCursor}, ' '))
  if isPartition then
    redis.call('PEXPIRE', changesKey, PARTITION_STREAM_TTL)
  end
  publishPartitionChange(false)
end
