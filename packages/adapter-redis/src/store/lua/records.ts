/** A group is a table and a namespace. A record's facts are its version, due time and size, as a JSON object of strings. */
export const RECORDS = `
local function recordKeys(group)
  return prefix .. 'records:' .. group, prefix .. 'record-values:' .. group,
    prefix .. 'record-order:' .. group, prefix .. 'record-due:' .. group
end

local function factsOf(group, key)
  local facts = call('HGET', recordKeys(group), key)
  return facts and cjson.decode(facts)
end

local function versionOf(group, key)
  local facts = factsOf(group, key)
  return facts and facts.version
end

-- A session's writes arrive as one list, which may name a record twice. Each is checked against what the earlier ones leave.
local function recordsAsExpected(writes)
  local versions = {}
  for _, write in ipairs(writes) do
    local name = write.group .. NUL .. write.key
    local version = versions[name]
    if version == nil then version = versionOf(write.group, write.key) end
    if write.expect ~= nil and write.expect ~= version then return false end
    versions[name] = (write.op == 'put' or (write.op == 'touch' and version)) and write.version or false
  end
  return true
end

local function addSize(group, change)
  local sizes = prefix .. 'record-sizes'
  if change ~= 0 and call('HINCRBY', sizes, group, int(change)) == 0 then call('HDEL', sizes, group) end
end

local function writeRecord(write)
  local facts, values, order, due = recordKeys(write.group)
  local key, before = write.key, factsOf(write.group, write.key)
  if not before and write.op ~= 'put' then return end
  local oldSize = before and tonumber(before.size) or 0
  local size = write.op == 'touch' and oldSize or write.size or 0
  addSize(write.group, size - oldSize)
  if write.dueAt then
    call('ZADD', due, int(write.dueAt), key)
  elseif before then
    call('ZREM', due, key)
  end
  if write.op == 'delete' then
    call('HDEL', facts, key)
    call('HDEL', values, key)
    call('ZREM', order, key)
    return
  end
  local dueAt = write.dueAt and int(write.dueAt)
  call('HSET', facts, key, cjson.encode({ version = write.version, dueAt = dueAt, size = int(size) }))
  if write.op == 'put' then call('HSET', values, key, ARGV[write.value]) end
  if not before then call('ZADD', order, '0', key) end
end

local function clearRecords(group)
  call('UNLINK', recordKeys(group))
  call('HDEL', prefix .. 'record-sizes', group)
end

-- Reads the given keys, or else those that are due, or else a page in key order.
local function readRecords(query)
  local facts, values, order, due = recordKeys(query.group)
  local keys = query.keys
    or query.dueBy and dueMembers(due, query.dueBy, query.limit)
    or membersBetween(order, above(query.after), '+', query.limit)
  local rows = {}
  for index, found in ipairs(callEach('HMGET', facts, keys)) do
    local key = keys[index]
    if found then rows[#rows + 1] = { key, found, query.values == false and '' or call('HGET', values, key) } end
  end
  return rows
end

local function countRecords(group)
  return { int(call('HLEN', (recordKeys(group)))), call('HGET', prefix .. 'record-sizes', group) or '0' }
end
`;
