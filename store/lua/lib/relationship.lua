-- One user's side of a relationship; see relationship.go for the protocol and the layout.
-- Requires relationshipParams.
--#include publish.lua

local function getListKey(state) return listKeys[state - FRIEND + 1] end
local function getRecord(id) return redis.call('HGET', relationshipsKey, id) or NO_RELATIONSHIP end
local function getOwnState(recordOrIntent) return recordOrIntent:sub(1, 1) end
local function getPeerState(record) return record:sub(2, 2) end
local function formatListMember(record) return record:sub(3) .. LIST_MEMBER_SEPARATOR .. peerID end

-- hasCapacity reports whether list, which may be NONE, can accept the peer.
-- Each write intent of another peer for that list counts as a member.
local function hasCapacity(list, maxLength)
  if list == NONE then
    return true
  end
  local length = redis.call('ZCARD', getListKey(list))
  local intents = redis.call('HGETALL', writeIntentsKey)
  for i = 1, #intents, 2 do
    local id, intent = intents[i], intents[i + 1]
    if id ~= peerID and getOwnState(intent) == list and getOwnState(getRecord(id)) ~= list then
      length = length + 1
    end
  end
  return length < maxLength
end

-- setRecord replaces the peer's record, moves the peer to the matching list, and notifies the user.
local function setRecord(record)
  local oldRecord = getRecord(peerID)
  local oldState, state = getOwnState(oldRecord), getOwnState(record)
  if record:sub(1, 2) == NO_RELATIONSHIP then
    redis.call('HDEL', relationshipsKey, peerID)
  else
    redis.call('HSET', relationshipsKey, peerID, record)
  end
  if oldState ~= NONE then
    redis.call('ZREM', getListKey(oldState), formatListMember(oldRecord))
  end
  if state ~= NONE then
    redis.call('ZADD', getListKey(state), 0, formatListMember(record))
  end
  if state == FRIEND then
    publish(channel, FRIEND_ADD_PENDING .. peerID)
  elseif oldState == FRIEND then
    publish(channel, FRIEND_REMOVED .. formatListMember(oldRecord))
  end
  if (getPeerState(oldRecord) == BLOCKED) ~= (getPeerState(record) == BLOCKED) then
    publish(channel, PEER_BLOCK_CHANGED .. peerID)
  end
end
