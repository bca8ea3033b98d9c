-- advanceCredentialVersion invalidates what was issued under the user's previous password
-- or email: preconditions, email tokens and the pending email. Requires userKey and tokensKey.
local function advanceCredentialVersion()
  redis.call('HINCRBY', userKey, FIELD_CREDENTIAL_VERSION, 1)
  redis.call('HDEL', userKey, FIELD_PENDING_EMAIL, FIELD_PENDING_EMAIL_ID)
  redis.call('DEL', tokensKey)
end
