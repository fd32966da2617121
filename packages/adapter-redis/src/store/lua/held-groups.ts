/**
 * Keeps held rows' counts and their indexes by reason and cause. A row's entry says what it was counted as, so that it is taken
 * out just as it went in, even after a release that keeps no counts has changed the row.
 */
export const HELD_GROUPS = `
local ENTRIES, SUMS = heldKey('entries'), heldKey('sums')

local function entryOf(row)
  -- A row that such a release wrote has no cause, and is grouped by its exact error.
  local likeness = row.reason == 'waiting' and row.sender .. row.keys or row.error or ''
  local cause = row.cause or string.sub(redis.sha1hex(row.scope .. row.destination .. row.reason .. likeness), 1, 16)
  return cjson.encode({ row.scope, row.destination, row.reason, cause, row.createdAt, row.parts, row.bytes })
end

local function tally(id, entry, sign)
  local namespace, destination, reason, cause, createdAt, parts, bytes = unpack(cjson.decode(entry))
  local name = cjson.encode({ namespace, destination, reason })
  local sums = cjson.decode(call('HGET', SUMS, name) or '[0,0,0]')
  for index, amount in ipairs({ 1, parts, bytes }) do sums[index] = int(sums[index] + sign * amount) end
  if sums[1] == '0' then call('HDEL', SUMS, name) else call('HSET', SUMS, name, cjson.encode(sums)) end
  local function index(key, score, member)
    if sign > 0 then call('ZADD', key, score, member) else call('ZREM', key, member) end
  end
  index(heldKey('ages', name), createdAt, id)
  index(heldKey('reason', reason), '0', id)
  index(heldKey('cause', reason), '0', cause .. NUL .. id)
  -- Sizes are negative, so that the largest come first, and those of one size in order of cause.
  local sizes = heldKey('sizes', reason)
  if tonumber(call('ZINCRBY', sizes, int(-sign), cause)) == 0 then call('ZREM', sizes, cause) end
end

local function regroup(id, row)
  local before, entry = call('HGET', ENTRIES, id), row and entryOf(row) or false
  if before == entry then return end
  if before then tally(id, before, -1) end
  if not entry then return call('HDEL', ENTRIES, id) end
  tally(id, entry, 1)
  call('HSET', ENTRIES, id, entry)
end

-- Checks a stretch of the rows or of the entries. Returns the next cursor, and whether there are as many of each.
local function checkGroups(query)
  local cursor, found = unpack(call('HSCAN', query.of == 'rows' and HELD or ENTRIES, query.cursor, 'COUNT', int(query.limit)))
  for index = 1, #found, 2 do
    local row = query.of == 'rows' and found[index + 1] or call('HGET', HELD, found[index])
    regroup(found[index], row and cjson.decode(row))
  end
  return { cursor, call('HLEN', HELD) == call('HLEN', ENTRIES) }
end

local function readSums()
  local found, tallies = call('HGETALL', SUMS), {}
  for index = 1, #found, 2 do
    local oldest = call('ZRANGE', heldKey('ages', found[index]), '0', '0', 'WITHSCORES')
    tallies[#tallies + 1] = { found[index], found[index + 1], oldest[2] }
  end
  return tallies
end

local function readSizes(reason, limit)
  return call('ZRANGE', heldKey('sizes', reason), '0', int(limit - 1), 'WITHSCORES')
end
`;
