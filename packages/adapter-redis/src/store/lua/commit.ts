/** A user's command is ARGV from `first` to `last`: its name, its key and the rest. */
export const USER_COMMANDS = `
local function describe(command, problem)
  return string.upper(ARGV[command.first]) .. ' on "' .. ARGV[command.first + 1] .. '": ' .. problem
end

-- Describes the first command that is sure to fail, because of the ACL or its key's type. Writes nothing.
local function refusal(commands)
  local types = {}
  for _, command in ipairs(commands) do
    local key = ARGV[command.first + 1]
    if not redis.acl_check_cmd(unpack(ARGV, command.first, command.last)) then
      return describe(command, 'this Redis user may not run it')
    end
    if command.needs then
      local found = types[key] or call('TYPE', key).ok
      if found ~= 'none' and found ~= command.needs then
        return describe(command, 'the key holds a ' .. found .. ', not a ' .. command.needs)
      end
    end
    types[key] = command.leaves or command.needs or types[key]
  end
end

-- Stops at the first failure, and returns how many had run before it.
local function runCommands(commands)
  for index, command in ipairs(commands) do
    local reply = redis.pcall(unpack(ARGV, command.first, command.last))
    if type(reply) == 'table' and reply.err then return describe(command, reply.err), index - 1 end
  end
end
`;

/** A script cannot roll back. So all checks come first, then the user's commands, which can fail, then the store's writes. */
export const COMMIT = `
local function applyWrites(writes)
  for _, write in ipairs(writes.records or {}) do writeRecord(write) end
  for _, group in ipairs(writes.clear or {}) do clearRecords(group) end
  if writes.enqueue and #writes.enqueue > 0 then enqueue(writes.enqueue) end
  if writes.dequeue then dequeue(writes.dequeue.sender, writes.dequeue.positions) end
  for _, row in ipairs(writes.rewrite or {}) do rewrite(row) end
  forget(writes.forget or {})
  for _, range in ipairs(writes.ranges or {}) do addRange(range) end
  for _, write in ipairs(writes.held or {}) do writeHeld(write) end
  for _, part in ipairs(writes.parts or {}) do insertPart(part) end
end

-- Records a torn commit in a list, in case the caller dies before it can report it.
local function tear(claim, problem)
  local note = { scope = claim.namespace, id = claim.entries[1] and claim.entries[1].id, problem = problem }
  call('LPUSH', prefix .. 'torn', cjson.encode(note))
  call('LTRIM', prefix .. 'torn', '0', '999')
  return { 'torn', problem }
end

local function commit(claim, commands, writes)
  if not releaseClaims(claim) then return { 'lapsed' } end
  local expected = writes.expectRecorded
  if expected then
    -- The claim's own entries count, as they do in a store that inserts them at once.
    local own = {}
    for _, entry in ipairs(expected.namespace == claim.namespace and claim.entries or {}) do own[entry.id] = true end
    for _, id in ipairs(expected.ids) do
      if not own[id] and not isRecorded(expected.namespace, id) then return { 'conflict', 'The ledger' } end
    end
  end
  if not recordsAsExpected(writes.records or {}) then return { 'conflict', 'A record' } end
  if not heldAsExpected(writes.held or {}) then return { 'conflict', 'A held row' } end
  local problem, ran = refusal(commands), 0
  if not problem then problem, ran = runCommands(commands) end
  if ran == 0 then return { 'rejected', problem } end

  for _, entry in ipairs(claim.entries) do record(claim.namespace, entry) end
  if problem then return tear(claim, problem .. ' (command ' .. ran + 1 .. ' of ' .. #commands .. ')') end
  applyWrites(writes)
  return { 'ok' }
end
`;
