-- Records that a server is loading a collection.
-- Returns STATUS_OK.
--#include lease.lua
renewLease(loadLeasesKey, loadToken, LOAD_LEASE_TTL)
return STATUS_OK
