/** The ledger is one sorted set of namespace and id, scored by `keepUntil`. A range is "from to", scored by its end. */
export const LEDGER = `
local LEDGER, NUMBERS = prefix .. 'ledger', prefix .. 'ledger-numbers'

local function isRecorded(namespace, id)
  return call('ZSCORE', LEDGER, namespace .. NUL .. id)
end

local function recorded(namespace, ids)
  local found = {}
  for _, id in ipairs(ids) do
    if isRecorded(namespace, id) then found[#found + 1] = id end
  end
  return found
end

local function record(namespace, entry)
  local member = namespace .. NUL .. entry.id
  call('ZADD', LEDGER, int(entry.keepUntil), member)
  if entry.numbering then call('HSET', NUMBERS, member, entry.numbering) end
end

local function forget(members)
  callEach('ZREM', LEDGER, members)
  callEach('HDEL', NUMBERS, members)
end

local function readLedger(members)
  return { members, callEach('HMGET', NUMBERS, members) }
end

local function rangeKey(namespace, stream, kind)
  return prefix .. 'ranges:' .. kind .. ':' .. #namespace .. ':' .. namespace .. stream
end

local function bounds(range)
  local from, to = string.match(range, '(%d+) (%d+)')
  return tonumber(from), tonumber(to)
end

-- Ranges are disjoint: those that end within the span overlap it, and at most one more does. A limit of -1 is none.
local function overlapping(key, from, to, limit)
  local found = {}
  if from < to then found = call('ZRANGE', key, int(from), '(' .. int(to), 'BYSCORE', 'LIMIT', '0', int(limit)) end
  local last = #found ~= limit and call('ZRANGE', key, int(to), '+inf', 'BYSCORE', 'LIMIT', '0', '1')[1]
  if last and bounds(last) <= to then found[#found + 1] = last end
  return found
end

-- One list of ranges for each span.
local function readRanges(namespace, spans, kind, limit)
  return map(spans, function(span)
    return overlapping(rangeKey(namespace, span.stream, kind), span.from, span.to, limit)
  end)
end

local function addRange(range)
  local key, from, to = rangeKey(range.namespace, range.stream, range.kind), range.from, range.to
  local touched = overlapping(key, from - 1, to + 1, -1)
  if #touched > 0 then
    from = math.min(from, (bounds(touched[1])))
    to = math.max(to, select(2, bounds(touched[#touched])))
    callEach('ZREM', key, touched)
  end
  call('ZADD', key, int(to), int(from) .. ' ' .. int(to))
end
`;
