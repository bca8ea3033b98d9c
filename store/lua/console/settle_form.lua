-- Replaces the claim of a form token with outcome, or deletes it if outcome is empty.
-- A resend does not find the claim, and changes nothing. Returns STATUS_OK.
if redis.call('GET', formKey) ~= claim then
  return STATUS_OK
end
if outcome == '' then
  redis.call('DEL', formKey)
else
  redis.call('SET', formKey, outcome, 'KEEPTTL')
end
return STATUS_OK
