-- Creates a team's partition unless it exists.
-- Returns STATUS_OK, or nil if the team does not exist.
--#include collection.lua
--#include team.lua
if not isTeamLive() then
  return nil
end
if not getAnyCollection() then
  appendChange(newCollection(), KIND_ALL)
end
return STATUS_OK
