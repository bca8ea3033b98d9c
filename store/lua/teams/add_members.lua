-- Step 1 of adding userIDs to a team, or of changing their roles, which are encoded by OptionalUpdate.encode.
-- Returns {STATUS_OK, version, the old role or REMOVED for each user}, {STATUS_LIMIT_REACHED, 0, {}},
-- {STATUS_PENDING, 0, {}} if the removal of one of the users has not been applied, or nil if the team does not exist.
--#include roster.lua
return runIdempotent(function()
  if not isTeamLive() then
    return nil
  end
  local writes, listMembers, oldRoles, memberCount = {}, {}, {}, redis.call('HLEN', rosterKey)
  local pendingVersions = redis.call('ZMSCORE', pendingMembersKey, unpack(userIDs))
  for i, oldRecord in ipairs(redis.call('HMGET', rosterKey, unpack(userIDs))) do
    if pendingVersions[i] and not oldRecord then
      return {STATUS_PENDING, 0, {}}
    end
    -- A member keeps the username in the roster, which only rename_member.lua changes.
    local usernameKey, oldRole = usernameKeys[i], nil
    if oldRecord then
      usernameKey, oldRole = oldRecord:match(ROSTER_RECORD_PATTERN)
    end
    oldRoles[i] = oldRole or REMOVED
    local role = roles[i]
    if role == UNCHANGED then
      role = oldRole or ''
    end
    writes[2 * i - 1], writes[2 * i] = userIDs[i], usernameKey .. SEPARATOR .. role
    listMembers[i] = usernameKey .. LIST_MEMBER_SEPARATOR .. userIDs[i]
    memberCount = memberCount + (oldRecord and 0 or 1)
  end
  if memberCount > maxMembers then
    return {STATUS_LIMIT_REACHED, 0, {}}
  end
  redis.call('HSET', rosterKey, unpack(writes))
  addWithScore(memberListKey, 0, listMembers)
  local version = logRosterChanges(userIDs)
  addWithScore(pendingMembersKey, version, userIDs)
  return {STATUS_OK, tonumber(version), oldRoles}
end)
