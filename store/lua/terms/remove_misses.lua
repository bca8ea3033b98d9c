-- Removes the misses with prefixes. Returns STATUS_OK.
--#include misses.lua
for _, prefix in ipairs(prefixes) do
  removeMiss(prefix)
end
return STATUS_OK
