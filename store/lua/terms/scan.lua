-- Scans a collection's terms from scanCursor, one bucket of the hash table at a time. Stops at the end, after maxSteps,
-- or once it has minCount terms besides those of the first step, which the caller may have returned already.
-- Returns {next scan cursor, {ID, record, ...}} for each step.
local steps, cursor, termCount = {}, scanCursor, 0
repeat
  local step = redis.call('HSCAN', termsKey, cursor, 'COUNT', 1)
  termCount = termCount + (#steps > 0 and #step[2] / 2 or 0)
  steps[#steps + 1], cursor = step, step[1]
until cursor == '0' or termCount >= minCount or #steps == maxSteps
return steps
