-- The tokens of the scans of a user's history; see history_scan.go. Requires historyTokenParams.

-- invalidateTokens must accompany every change of a history, except those of history_operation.lua.
local function invalidateTokens()
  redis.call('DEL', historyTokensKey)
end

local function hasToken(scanToken)
  return scanToken ~= '' and redis.call('LPOS', historyTokensKey, scanToken) ~= false
end

-- addToken returns scanToken, or '' if Redis rejects writes. It retains the newest 64 tokens.
local function addToken(scanToken, ttl)
  if type(redis.pcall('LPUSH', historyTokensKey, scanToken)) ~= 'number' then
    return ''
  end
  redis.call('LTRIM', historyTokensKey, 0, 63)
  redis.call('PEXPIRE', historyTokensKey, ttl)
  return scanToken
end
