/**
 * A held row is a JSON object in one hash, by id; `encodeHeld` gives its fields. Each index is a sorted set whose
 * members end with a row's id. A row's parts are a hash of payloads, with a sorted set of their positions.
 */
export const HELD = String.raw`
local HELD = prefix .. 'held'

local function heldKey(index, namespace)
  return prefix .. 'held-' .. index .. (namespace and ':' .. namespace or '')
end

local function partKeys(id)
  return prefix .. 'parts:' .. id, prefix .. 'part-order:' .. id
end

-- Each of these reads gives rows as JSON.
local function readHeld(namespace, transactions)
  local ids = {}
  for _, id in ipairs(callEach('HMGET', heldKey('ids', namespace), transactions)) do
    if id then ids[#ids + 1] = id end
  end
  return callEach('HMGET', HELD, ids)
end

local function rowsOf(members)
  return callEach('HMGET', HELD, map(members, function(member) return string.match(member, '.*%z(.*)') or member end))
end

-- Also returns the last member, for the next page to start from.
local function readIndex(query)
  local key, members = heldKey(query.index, query.namespace)
  if query.reverse then
    members = call('ZRANGE', key, query.high, query.low, 'BYLEX', 'REV', 'LIMIT', '0', int(query.limit))
  else
    members = membersBetween(key, query.low, query.high, query.limit)
  end
  return { members[#members] or false, rowsOf(members) }
end

local function readWaiters(query)
  local key, members = heldKey('blocked', query.namespace), {}
  if call('EXISTS', key) == 0 then return {} end
  for _, blocker in ipairs(query.blockedBy) do
    for _, member in ipairs(membersBetween(key, '[' .. blocker .. NUL, '(' .. blocker .. '\1', query.limit - #members)) do
      members[#members + 1] = member
    end
    if #members == query.limit then break end
  end
  return rowsOf(members)
end

-- Returns the positions and their payloads, which are empty if the query asks for no values.
local function readParts(id, query)
  local payloads, order = partKeys(id)
  local after = query.after and '(' .. int(query.after) or '-inf'
  local positions = call('ZRANGE', order, after, '+inf', 'BYSCORE', 'LIMIT', '0', int(query.limit))
  if query.values == false then return { positions, map(positions, function() return '' end) } end
  if not query.maxBytes then return { positions, callEach('HMGET', payloads, positions) } end
  local page, bytes = {}, 0
  for index, position in ipairs(positions) do
    page[index] = call('HGET', payloads, position)
    bytes = bytes + #page[index]
    if bytes > query.maxBytes then break end
  end
  return { positions, page }
end
`;

/** Writes held rows, and keeps the indexes in step with them. */
export const HELD_WRITES = `
-- Sets each write's "before" to the stored row, or to false, for writeHeld to use.
local function heldAsExpected(writes)
  local hasRows = {}
  for _, write in ipairs(writes) do
    local ids = heldKey('ids', write.namespace)
    -- Most deletes name rows that were never held, in a namespace that holds nothing.
    if hasRows[ids] == nil then hasRows[ids] = call('EXISTS', ids) == 1 end
    local id = hasRows[ids] and call('HGET', ids, write.transaction)
    write.before = id and cjson.decode(call('HGET', HELD, id))
    if write.expect ~= nil and write.expect ~= (write.before and write.before.version) then return false end
  end
  return true
end

-- Visits the row's entry in each index that depends on fields that can change.
local function eachIndex(row, visit)
  if row.dueAt then visit(heldKey('due', row.scope), row.id, row.dueAt) end
  if row.blockedBy and not row.leased then visit(heldKey('blocked', row.scope), row.blockedBy .. NUL .. row.id, '0') end
  if row.stream then
    visit(heldKey('numbers', row.scope), row.stream .. NUL .. (row.number or '') .. NUL .. row.id, '0')
  end
end

local function saveRow(row)
  eachIndex(row, function(key, member, score) call('ZADD', key, score, member) end)
  call('HSET', HELD, row.id, cjson.encode(row))
end

local function writeHeld(write)
  local namespace, before, row = write.namespace, write.before, write.row
  if write.op == 'touch' then
    if not before or before.version ~= write.version then return end
    before.dueAt = int(write.dueAt)
    return saveRow(before)
  end
  if before then
    eachIndex(before, function(key, member) call('ZREM', key, member) end)
    local payloads, order = partKeys(before.id)
    if type(write.dropParts) == 'table' then
      callEach('HDEL', payloads, map(write.dropParts, int))
      callEach('ZREM', order, map(write.dropParts, int))
    elseif write.op == 'delete' or write.dropParts then
      call('UNLINK', payloads, order)
    end
  end
  if row then saveRow(row) end
  if row or before then regroup((row or before).id, row) end
  if row and not before then
    call('HSET', heldKey('ids', namespace), row.transaction, row.id)
    call('ZADD', heldKey('order'), '0', row.id)
    call('ZADD', heldKey('order', namespace), '0', row.id)
  elseif before and not row then
    call('HDEL', HELD, before.id)
    call('HDEL', heldKey('ids', namespace), before.transaction)
    call('ZREM', heldKey('order'), before.id)
    call('ZREM', heldKey('order', namespace), before.id)
  end
end

local function insertPart(part)
  local payloads, order = partKeys(part.heldId)
  call('HSET', payloads, part.position, ARGV[part.payload])
  call('ZADD', order, part.position, part.position)
end
`;
