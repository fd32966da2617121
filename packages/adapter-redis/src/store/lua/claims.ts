/** A claim is a key for each entry that holds the transaction's token, and expires. The ledger is written at commit. */
export const CLAIMS = `
local function claimKey(scope, id)
  return prefix .. 'claim:' .. #scope .. ':' .. scope .. id
end

-- Takes all of the ids that are not in the ledger, and returns the others. Returns nothing if one is busy.
local function takeClaims(claim)
  local existing, wanted = {}, {}
  for _, id in ipairs(claim.ids) do
    if isRecorded(claim.scope, id) then
      existing[#existing + 1] = id
    else
      local key = claimKey(claim.scope, id)
      -- The holder is this very transaction if the script is running again.
      if (call('GET', key) or claim.token) ~= claim.token then return nil end
      wanted[#wanted + 1] = key
    end
  end
  for _, key in ipairs(wanted) do call('SET', key, claim.token, 'PX', int(claim.leaseMs)) end
  return existing
end

-- Returns whether the transaction still had all of them.
local function releaseClaims(claim)
  local intact = true
  for _, entry in ipairs(claim.entries) do
    local key = claimKey(claim.scope, entry.id)
    if call('GET', key) == claim.token then call('DEL', key) else intact = false end
  end
  return intact
end
`;
