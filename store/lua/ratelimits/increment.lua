#!lua flags=allow-oom
-- Counts one attempt in a fixed window. It also runs at maxmemory, where
-- rate-limited reads and deletions are still served.
-- Returns 0, or the ms left in the window if maxAttempts is reached.
--#include rate_limit.lua
local retryAfter = incrementCounter(counterKey, maxAttempts, window)
return retryAfter
