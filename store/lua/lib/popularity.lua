-- getDecayedWeight returns the weight of a popularity record on a day, or 0 if record
-- is false. It is the formula of PopularityScore.DecayedAt.
local function getDecayedWeight(record, day)
  if not record then
    return 0
  end
  local weight, lastPickDay = record:match('(%S+) (%S+)')
  return weight * 2 ^ (-math.max(day - lastPickDay, 0) / HALF_LIFE_DAYS)
end
