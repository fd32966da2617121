/**
 * Scripts cannot roll back, and one expectation may depend on an earlier write in the same list. So the changes to held
 * rows are worked out in memory, as drafts, and written only once every expectation is known to hold.
 */
export const HELD_PLAN = `
local function stageInto(draft, staging)
  local row = draft.after or changed(staging.row, { parts = '0', bytes = '0' })
  local bytes = 0
  for _, part in ipairs(staging.parts) do
    if not draft.before or call('HEXISTS', partKeys(row.id), part.position) == 0 then
      draft.parts[#draft.parts + 1] = part
      bytes = bytes + #ARGV[part.payload]
    end
  end
  local gained = #draft.parts > 0 or (staging.row.seal and not row.seal)
  draft.after = changed(row, {
    seal = row.seal or staging.row.seal,
    version = gained and staging.row.version or row.version,
    parts = int(row.parts + #draft.parts),
    bytes = int(row.bytes + bytes),
  })
end

local function amendIn(draft, amendment)
  local row = changed(amendment.state, {})
  for _, field in ipairs({ 'id', 'scope', 'transaction', 'destination', 'sender', 'createdAt', 'seal', 'parts', 'bytes' }) do
    row[field] = draft.after[field]
  end
  if amendment.dropParts then row.parts, row.bytes, draft.dropParts = '0', '0', true end
  draft.after = row
end

-- Returns the drafts, or nothing if an expectation fails. Writes nothing.
local function planHeld(writes)
  local drafts, byName, emptyScopes = {}, {}, {}
  local function draftOf(key)
    local scope, name = key.scope, key.scope .. NUL .. key.transaction
    if not byName[name] then
      -- Most removals name rows that were never held, in a scope that holds nothing.
      if emptyScopes[scope] == nil then emptyScopes[scope] = call('EXISTS', heldKey('ids', scope)) == 0 end
      local id = not emptyScopes[scope] and call('HGET', heldKey('ids', scope), key.transaction)
      local row = id and rowById(id)
      byName[name] = { before = row, after = row, parts = {} }
      drafts[#drafts + 1] = byName[name]
    end
    return byName[name]
  end
  local function hasVersion(draft, version)
    return draft.after and draft.after.version == version
  end

  for _, staging in ipairs(writes.stage or {}) do stageInto(draftOf(staging.row), staging) end
  for _, amendment in ipairs(writes.amend or {}) do
    local draft = draftOf(amendment)
    if not hasVersion(draft, amendment.expect) then return nil end
    amendIn(draft, amendment)
  end
  for _, renewal in ipairs(writes.renew or {}) do
    local draft = draftOf(renewal)
    if hasVersion(draft, renewal.version) and draft.after.leased then
      draft.after = changed(draft.after, { dueAt = int(renewal.dueAt) })
    end
  end
  for _, removal in ipairs(writes.remove or {}) do
    local draft = draftOf(removal)
    if removal.expect and not hasVersion(draft, removal.expect) then return nil end
    draft.after, draft.dropParts = false, true
  end
  return drafts
end

local function saveHeld(drafts)
  for _, draft in ipairs(drafts) do
    if draft.after ~= draft.before then replaceRow(draft.before, draft.after) end
    if not draft.dropParts then
      for _, part in ipairs(draft.parts) do
        local payloads, order = partKeys(draft.after.id)
        call('HSET', payloads, part.position, ARGV[part.payload])
        call('ZADD', order, part.position, part.position)
      end
    elseif draft.before then
      call('UNLINK', partKeys(draft.before.id))
    end
  end
end
`;
