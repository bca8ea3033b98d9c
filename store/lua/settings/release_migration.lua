-- Deletes the migration lease if the caller owns it. The checkpoint remains.
-- Returns the number of keys deleted.
--#include migration.lua
return ownsMigration() and redis.call('DEL', leaseKey) or 0
