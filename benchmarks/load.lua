-- For wrk: posts the lines of a file in turn, with a new order id in each. See load.py.
local bodies, run, sent = {}, "", 0

function init(arguments)
  for line in io.lines(arguments[1]) do
    bodies[#bodies + 1] = { text = line, varies = line:find("<", 1, true) ~= nil }
  end
  run = arguments[2]
end

local ids = 0
local function fill(mark)
  if mark == "<customer>" then return "c-" .. math.random(100000) end
  ids = ids + 1
  return string.format("%s-%09d", run, ids)
end

function request()
  sent = sent + 1
  local body = bodies[sent % #bodies + 1]
  return wrk.format("POST", nil, nil, body.varies and (body.text:gsub("<%a+>", fill)) or body.text)
end

function done(summary, latency)
  local failed = summary.errors
  print(string.format("%f %f %f %d", summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    failed.connect + failed.read + failed.write + failed.status + failed.timeout))
end
