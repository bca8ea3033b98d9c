-- wrk script that replays requests from a file, rewinding it at EOF.
--
-- args[1]  path of the file. Each line is: headers joined by "|", a tab, the request body.
--          A line with no body is a GET.
-- args[2]  optional substring that every response body must contain. Reading bodies
--          slows wrk down, so only the warm-up passes it.
-- args[3]  optional lowercase name of a header that every response must have. It requires args[2].

local calls_file, get_prefix, post_prefix
rewind_count, invalid_body = 0, "" -- global, so that done can read them with thread:get

local function has_header(headers, expected_name)
  for name in pairs(headers) do
    if name:lower() == expected_name then
      return true
    end
  end
  return false
end

function init(args)
  calls_file = assert(io.open(args[1]))
  local target = wrk.path .. " HTTP/1.1\r\nHost: " .. wrk.headers["Host"] .. "\r\n"
  get_prefix, post_prefix = "GET " .. target, "POST " .. target .. "Content-Type: application/json\r\n"
  if args[2] then
    response = function(status, headers, body)
      if status ~= 200 or not body:find(args[2], 1, true) or body:find('"message":', 1, true) then
        invalid_body = body
      elseif args[3] and not has_header(headers, args[3]) then
        invalid_body = "missing header " .. args[3]
      end
    end
  end
end

function request()
  local line = calls_file:read()
  if not line then
    rewind_count = rewind_count + 1
    calls_file:seek("set")
    line = calls_file:read()
  end
  local tab = line:find("\t", 1, true)
  local headers = tab > 1 and line:sub(1, tab - 1):gsub("|", "\r\n") .. "\r\n" or ""
  if tab == #line then
    return get_prefix .. headers .. "\r\n"
  end
  return post_prefix .. headers .. "Content-Length: " .. (#line - tab) .. "\r\n\r\n" .. line:sub(tab + 1)
end

local thread
function setup(t) thread = t end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("RESULT %d %d %d %d %d %d\n%s",
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    thread:get("rewind_count"), thread:get("invalid_body")))
end
