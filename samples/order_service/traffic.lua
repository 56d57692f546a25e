-- Varied orders for wrk, all too small to meet the bug:
--   wrk -t1 -c8 -d10s --latency -s traffic.lua http://127.0.0.1:8080
local COUNT = 2000
local requests, sent = {}, 0

local function order(number)
  local lines = {}
  for i = 1, math.random(3) do
    lines[i] = string.format('{"sku":"SKU-%d","quantity":%d}', math.random(8), math.random(5))
  end
  local coupon = ""
  if number % 1000 == 0 then
    coupon = string.format(',"coupon":"TRADE-%d"', math.random(500, 2500))
  elseif math.random(10) == 1 then
    coupon = ',"coupon":"WELCOME"'
  end
  return string.format('{"customer":"customer-%d","card":"tok_%08x","lines":[%s]%s}',
                       math.random(5000), math.random(2 ^ 30), table.concat(lines, ","), coupon)
end

-- They are made beforehand, so that wrk leaves the CPU to the service.
function init()
  math.randomseed(1)
  for number = 1, COUNT do
    requests[number] = wrk.format("POST", "/orders", {["Content-Type"] = "application/json"}, order(number))
  end
end

function request()
  sent = sent + 1
  return requests[sent % COUNT + 1]
end
