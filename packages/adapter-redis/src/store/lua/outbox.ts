/**
 * A position is the due time and a counter, both padded, so the text order of positions is the outbox's order. A row's
 * facts are its other small fields, as a JSON list.
 */
export const OUTBOX = `
local function outboxKeys(sender)
  return prefix .. 'outbox:' .. sender, prefix .. 'outbox-facts:' .. sender, prefix .. 'outbox-payloads:' .. sender
end

local function padded(number)
  return string.format('%016.0f', number)
end

local function enqueue(rows)
  local before = call('INCRBY', prefix .. 'outbox-counter', int(#rows)) - #rows
  for index, row in ipairs(rows) do
    local order, facts, payloads = outboxKeys(row.sender)
    local position = padded(row.dueAt) .. padded(before + index)
    call('ZADD', order, '0', position)
    call('HSET', facts, position, row.facts)
    call('HSET', payloads, position, ARGV[row.payload])
  end
end

local function dequeue(sender, positions)
  local order, facts, payloads = outboxKeys(sender)
  callEach('ZREM', order, positions)
  callEach('HDEL', facts, positions)
  callEach('HDEL', payloads, positions)
end

local function rewrite(row)
  local _, facts, payloads = outboxKeys(row.sender)
  local known = call('HGET', facts, row.position)
  if not known then return end
  -- The count is the third fact from the end. It is replaced as text, since cjson would round the times.
  call('HSET', facts, row.position, (string.gsub(known, '%d+(,[^,]+,[^,]+)$', int(row.messages) .. '%1')))
  call('HSET', payloads, row.position, ARGV[row.payload])
end

local function duePositions(sender, now, limit, after)
  return membersBetween(outboxKeys(sender), above(after), '(' .. padded(now + 1), limit)
end

-- Without maxBytes, leaves the payloads out.
local function readOutbox(query)
  local _, facts, payloads = outboxKeys(query.sender)
  local rows, bytes = {}, 0
  for index, position in ipairs(duePositions(query.sender, query.dueBy, query.limit, query.after)) do
    local payload = query.maxBytes and call('HGET', payloads, position) or ''
    rows[index] = { position, call('HGET', facts, position), payload }
    bytes = bytes + #payload
    if query.maxBytes and bytes > query.maxBytes then break end
  end
  return rows
end
`;
