-- Registers a check that a collection's partitions are empty; see terms_emptiness.go.
-- Returns STATUS_OK.
--#include lease.lua
renewLease(emptinessChecksKey, emptinessToken, ttl)
return STATUS_OK
