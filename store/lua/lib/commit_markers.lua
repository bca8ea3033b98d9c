-- setCommitMarkers sets each key of a list; see CommitMarker. Call it only after making the change.
local function setCommitMarkers(keys)
  for _, key in ipairs(keys) do
    redis.call('SET', key, '1', 'PX', COMMIT_MARKER_TTL)
  end
end
