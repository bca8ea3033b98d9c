-- addWithScore adds members, of which there must be at least one, to the sorted set at key.
local function addWithScore(key, score, members)
  local scoresAndMembers = {}
  for i, member in ipairs(members) do
    scoresAndMembers[2 * i - 1], scoresAndMembers[2 * i] = score, member
  end
  redis.call('ZADD', key, unpack(scoresAndMembers))
end
