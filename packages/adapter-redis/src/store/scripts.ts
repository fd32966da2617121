import { CLAIMS } from './lua/claims.ts';
import { COMMIT, USER_COMMANDS } from './lua/commit.ts';
import { COMMON, FORMAT, ONCE } from './lua/common.ts';
import { HELD, HELD_WRITES } from './lua/held.ts';
import { HELD_GROUPS } from './lua/held-groups.ts';
import { LEDGER } from './lua/ledger.ts';
import { OUTBOX } from './lua/outbox.ts';
import { RECORDS } from './lua/records.ts';

/** A script that declares its flags is refused whole when Redis is full or read-only, instead of failing halfway. */
function script(flags: '' | 'no-writes' | 'allow-oom', libraries: string[], main: string): string {
  return [`#!lua${flags && ` flags=${flags}`}`, COMMON, ...libraries, main].join('\n');
}

function reader(libraries: string[], main: string): string {
  return script('no-writes', libraries, main);
}

function committer(flags: '' | 'allow-oom'): string {
  return script(
    flags,
    [ONCE, OUTBOX, RECORDS, LEDGER, CLAIMS, HELD, HELD_GROUPS, HELD_WRITES, USER_COMMANDS, COMMIT],
    'return once(input.ticket, function() return commit(input.claim, input.commands, input.writes) end)',
  );
}

const OPEN = `
-- Redis 8 answers only for a number of arguments that the command takes.
local function allowed(command)
  local key = prefix .. 'ledger'
  for count = 3, 1, -1 do
    local answered, answer = pcall(redis.acl_check_cmd, command, unpack({ key, key, key }, 1, count))
    if answered then return answer end
  end
end
local denied = {}
for _, command in ipairs(input.commands) do
  if not allowed(command) then denied[#denied + 1] = command end
end
call('SET', KEYS[1], '${FORMAT}', 'NX')
return { call('GET', KEYS[1]), denied }
`;

const BEGIN = `
local existing = takeClaims(input)
if not existing then return false end
local namespace = input.namespace
return { existing, recorded(namespace, input.probes), readRanges(namespace, input.spans, 'taken', -1), readHeld(namespace, input.held) }
`;

const POLL = `
local function dueIn(rows)
  if rows.table == 'outbox' then return duePositions(rows.namespace, input.now, 1) end
  if rows.table == 'ledger' then return dueMembers(LEDGER, input.now, 1) end
  if rows.table == 'held' then return dueMembers(heldKey('due', rows.namespace), input.now, 1) end
  return dueMembers(select(4, recordKeys(rows.group)), input.now, 1)
end
return {
  map(input.due, function(rows) return #dueIn(rows) end),
  map(input.watch, function(record) return versionOf(record.group, record.key) end),
}
`;

const LEDGER_ROWS = `
local namespace = input.namespace
return readLedger(map(recorded(namespace, input.ids), function(id) return namespace .. NUL .. id end))
`;

/** Each is safe to run twice: it only reads, or comes to the same state, or keeps a receipt. */
export const SCRIPTS = {
  open: script('allow-oom', [], OPEN),
  begin: script('', [LEDGER, CLAIMS, HELD], BEGIN),
  renew: script('allow-oom', [LEDGER, CLAIMS], 'renewClaims(input)'),
  commit: committer(''),
  commitEvenIfFull: committer('allow-oom'),
  rollback: script(
    'allow-oom',
    [ONCE, LEDGER, CLAIMS],
    `return once(input.ticket, function() return { releaseClaims(input.claim) and 'ok' or 'lapsed' } end)`,
  ),
  checkGroups: script('allow-oom', [HELD, HELD_GROUPS], 'return checkGroups(input)'),

  outbox: reader([OUTBOX], 'return readOutbox(input)'),
  records: reader([RECORDS], 'return readRecords(input)'),
  countRecords: reader([RECORDS], 'return countRecords(input.group)'),
  ledger: reader([LEDGER], LEDGER_ROWS),
  ledgerDue: reader([LEDGER], 'return readLedger(dueMembers(LEDGER, input.dueBy, input.limit))'),
  ranges: reader(
    [LEDGER],
    `local namespace, spans, limit = input.namespace, input.spans, input.limit
     return { readRanges(namespace, spans, 'taken', limit), readRanges(namespace, spans, 'waived', limit) }`,
  ),
  held: reader([HELD], 'return readHeld(input.namespace, input.transactions)'),
  heldIndex: reader([HELD], 'return readIndex(input)'),
  heldDue: reader([HELD], `return rowsOf(dueMembers(heldKey('due', input.namespace), input.dueBy, input.limit))`),
  heldSums: reader([HELD, HELD_GROUPS], 'return readSums()'),
  heldSizes: reader(
    [HELD, HELD_GROUPS],
    'return map(input.reasons, function(reason) return readSizes(reason, input.limit) end)',
  ),
  waiters: reader([HELD], 'return readWaiters(input)'),
  parts: reader([HELD], 'return map(input.heldIds, function(id) return readParts(id, input) end)'),
  poll: reader([OUTBOX, RECORDS, LEDGER, HELD], POLL),
};

export type ScriptName = keyof typeof SCRIPTS;

const SOURCE = Object.values(SCRIPTS).join('');
export const USED_COMMANDS = [...new Set(SOURCE.match(/(?<=\bcall(?:Each)?\(')[A-Z]+/g))];
