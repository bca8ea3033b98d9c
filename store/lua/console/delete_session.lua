-- Deletes a console session. It is a script so that the call can wait for a replica.
-- Returns the number of deleted keys.
return redis.call('DEL', sessionKey)
