/** A held row is a JSON object in one hash, by id. Its numbers are strings, and a null is a missing field. */
export const HELD = `
local HELD = prefix .. 'held'

local function heldKey(index, scope)
  return prefix .. 'held-' .. index .. (scope and ':' .. scope or '')
end

local function partKeys(id)
  return prefix .. 'parts:' .. id, prefix .. 'part-order:' .. id
end

local function rowById(id)
  return cjson.decode(call('HGET', HELD, id))
end

-- The rows that exist, as JSON.
local function readHeld(scope, transactions)
  local ids = {}
  for _, id in ipairs(callEach('HMGET', heldKey('ids', scope), transactions)) do
    if id then ids[#ids + 1] = id end
  end
  return callEach('HMGET', HELD, ids)
end

-- Every member of an index ends with a row's id. Returns the last member, to go on from, and the rows as JSON.
local function readIndex(query)
  local key, members = heldKey(query.index, query.scope)
  if query.reverse then
    members = call('ZRANGE', key, query.high, query.low, 'BYLEX', 'REV', 'LIMIT', '0', int(query.limit))
  else
    members = membersBetween(key, query.low, query.high, query.limit)
  end
  local rows = {}
  for index, member in ipairs(members) do
    rows[index] = call('HGET', HELD, string.match(member, '.*%z(.*)') or member)
  end
  return { members[#members] or false, rows }
end

local function readParts(id, after, limit, maxBytes)
  local payloads, order = partKeys(id)
  local positions = call('ZRANGE', order, after, '+inf', 'BYSCORE', 'LIMIT', '0', int(limit))
  if not maxBytes then return { positions, callEach('HMGET', payloads, positions) } end
  local page = {}
  for index, position in ipairs(positions) do
    page[index] = call('HGET', payloads, position)
    maxBytes = maxBytes - #page[index]
    if maxBytes < 0 then break end
  end
  return { positions, page }
end
`;

/** Keeps the indexes in step with the rows. */
export const HELD_INDEXES = `
local function eachIndex(row, visit)
  if row.dueAt then visit(heldKey('due', row.scope), row.id, row.dueAt) end
  if row.blockedBy and not row.leased then visit(heldKey('blocked', row.scope), row.blockedBy .. NUL .. row.id, '0') end
  if row.stream then
    visit(heldKey('numbers', row.scope), row.stream .. NUL .. (row.number or '') .. NUL .. row.id, '0')
  end
end

-- Either row may be false, for one that does not exist.
local function replaceRow(before, after)
  if before then eachIndex(before, function(key, member) call('ZREM', key, member) end) end
  if after then
    eachIndex(after, function(key, member, score) call('ZADD', key, score, member) end)
    call('HSET', HELD, after.id, cjson.encode(after))
  end
  if after and not before then
    call('HSET', heldKey('ids', after.scope), after.transaction, after.id)
    call('ZADD', heldKey('order'), '0', after.id)
    call('ZADD', heldKey('order', after.scope), '0', after.id)
  elseif before and not after then
    call('HDEL', HELD, before.id)
    call('HDEL', heldKey('ids', before.scope), before.transaction)
    call('ZREM', heldKey('order'), before.id)
    call('ZREM', heldKey('order', before.scope), before.id)
  end
end

local function changed(row, changes)
  local copy = {}
  for field, value in pairs(row) do copy[field] = value end
  for field, value in pairs(changes) do copy[field] = value end
  return copy
end

-- The rows that wait for a transaction and are not leased.
local function followers(scope, transaction, limit)
  local key, rows = heldKey('blocked', scope), {}
  for index, member in ipairs(membersBetween(key, '[' .. transaction .. NUL, '(' .. transaction .. '\\1', limit)) do
    rows[index] = rowById(string.sub(member, #transaction + 2))
  end
  return rows
end

local function wake(request)
  if call('EXISTS', heldKey('blocked', request.scope)) == 0 then return end
  for _, transaction in ipairs(request.blockedBy) do
    for _, row in ipairs(followers(request.scope, transaction, -1)) do
      replaceRow(row, changed(row, { dueAt = int(request.dueAt) }))
    end
  end
end
`;

export const LEASE = `
local function lease(request)
  local taken, depths = {}, {}
  local function take(row, depth)
    taken[#taken + 1], depths[#taken + 1] = row, depth
    replaceRow(row, changed(row, { leased = true, dueAt = int(request['until']), version = request.version }))
  end
  for _, id in ipairs(dueMembers(heldKey('due', request.scope), request.now, request.limit)) do take(rowById(id), 0) end
  -- The list grows while it is walked, which takes the nearest followers first.
  local answer = { 'ok' }
  for index, row in ipairs(taken) do
    answer[index + 1] = cjson.encode(row)
    if depths[index] < request.depth and #taken < request.limit then
      for _, follower in ipairs(followers(request.scope, row.transaction, request.limit - #taken)) do
        take(follower, depths[index] + 1)
      end
    end
  end
  return answer
end
`;
