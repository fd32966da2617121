/** How long a claim's keys outlast its lease. Until then, a holder that was only slow can commit unless another took over. */
const GRACE_MS = 3_600_000;

/** A claim is a key for each entry that holds the transaction's token, and expires. The ledger is written at commit. */
export const CLAIMS = `
local function claimKey(namespace, id)
  return prefix .. 'claim:' .. #namespace .. ':' .. namespace .. id
end

local function lifetime(claim)
  return int(claim.leaseMs + ${GRACE_MS})
end

-- Takes all of the ids that are not in the ledger, and returns the others. Returns nothing if one is busy.
local function takeClaims(claim)
  local existing, wanted = {}, {}
  for _, id in ipairs(claim.ids) do
    if isRecorded(claim.namespace, id) then
      existing[#existing + 1] = id
    else
      local key = claimKey(claim.namespace, id)
      -- The holder is this very transaction if the script is running again.
      if (call('GET', key) or claim.token) ~= claim.token and call('PTTL', key) > ${GRACE_MS} then return nil end
      wanted[#wanted + 1] = key
    end
  end
  for _, key in ipairs(wanted) do call('SET', key, claim.token, 'PX', lifetime(claim)) end
  return existing
end

local function renewClaims(claim)
  for _, entry in ipairs(claim.entries) do
    local key = claimKey(claim.namespace, entry.id)
    if call('GET', key) == claim.token then call('PEXPIRE', key, lifetime(claim)) end
  end
end

-- Returns whether the transaction still had all of them.
local function releaseClaims(claim)
  local intact = true
  for _, entry in ipairs(claim.entries) do
    local key = claimKey(claim.namespace, entry.id)
    if call('GET', key) == claim.token then call('DEL', key) else intact = false end
  end
  return intact
end
`;
