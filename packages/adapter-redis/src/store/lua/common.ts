/**
 * Starts every script. ARGV is the prefix, the input as JSON, and then the blobs that the input refers to by index.
 * Lua prints numbers, and cjson writes them, with only 14 digits, so every number that becomes text goes through `int`.
 */
export const COMMON = String.raw`
local prefix, input = ARGV[1], cjson.decode(ARGV[2])
local call = redis.call
local NUL = '\0'

local function int(number)
  return string.format('%.0f', number)
end

local function map(items, convert)
  local results = {}
  for index, item in ipairs(items) do results[index] = convert(item) end
  return results
end

-- Runs a command on a list of any length, in batches that fit on Lua's stack. Returns the replies as one list.
local function callEach(command, key, items)
  local replies = {}
  for first = 1, #items, 4000 do
    local reply = call(command, key, unpack(items, first, math.min(first + 3999, #items)))
    if type(reply) == 'table' then
      for _, item in ipairs(reply) do replies[#replies + 1] = item end
    end
  end
  return replies
end

local function dueMembers(key, now, limit)
  return call('ZRANGE', key, '-inf', int(now), 'BYSCORE', 'LIMIT', 0, int(limit))
end

local function membersBetween(key, low, high, limit)
  return call('ZRANGE', key, low, high, 'BYLEX', 'LIMIT', 0, int(limit))
end

local function above(member)
  return member and '(' .. member or '-'
end
`;

/** The layout of the keys. Raise it with any change that an older release would misread. */
export const FORMAT = '1';

const RECEIPT_MS = 600_000;

/**
 * Runs `work` at most once for a ticket, and gives every repeat the first answer, which it keeps as a receipt. A ticket's
 * `id` is used by one call at a time, each with a higher `turn`, so only the latest receipt is needed. An answer is the
 * outcome, and perhaps a detail.
 */
export const ONCE = `
local function once(ticket, work)
  local format = call('GET', KEYS[1])
  if format and format ~= '${FORMAT}' then return cjson.encode({ 'format', format }) end
  local key = prefix .. 'receipt:' .. ticket.id
  local turn, answer = string.match(call('GET', key) or '0 ', '^(%d+) (.*)')
  if tonumber(turn) == ticket.turn then return answer end
  if tonumber(turn) > ticket.turn then return cjson.encode({ 'stale' }) end
  if not format then call('SET', KEYS[1], '${FORMAT}') end
  answer = cjson.encode(work())
  call('SET', key, int(ticket.turn) .. ' ' .. answer, 'PX', '${RECEIPT_MS}')
  return answer
end
`;
