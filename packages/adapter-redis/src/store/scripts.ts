import { CLAIMS } from './lua/claims.ts';
import { COMMIT, USER_COMMANDS } from './lua/commit.ts';
import { COMMON, FORMAT, ONCE } from './lua/common.ts';
import { HELD, HELD_INDEXES, LEASE } from './lua/held.ts';
import { HELD_PLAN } from './lua/held-plan.ts';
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
    [ONCE, OUTBOX, RECORDS, LEDGER, CLAIMS, HELD, HELD_INDEXES, HELD_PLAN, USER_COMMANDS, COMMIT],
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
local scope = input.scope
return { existing, recorded(scope, input.probes), readRanges(scope, input.spans, 'taken', -1), readHeld(scope, input.held) }
`;

const POLL = `
local function each(questions, answer)
  local answers = {}
  for index, question in ipairs(questions) do answers[index] = answer(question) end
  return answers
end
local function countDue(key) return #dueMembers(key, input.now, 1) end
return {
  #duePositions(input.sender, input.now, 1),
  countDue(LEDGER),
  each(input.heldScopes, function(scope) return countDue(heldKey('due', scope)) end),
  each(input.groups, function(group) return countDue(select(4, recordKeys(group))) end),
  each(input.watch, function(watched) return versionOf(watched.group, watched.key) end),
}
`;

const PARTS = `
local lists = {}
for index, id in ipairs(input.ids) do lists[index] = readParts(id, input.after, input.limit, input.maxBytes) end
return lists
`;

/** Each is safe to run twice: it only reads, or comes to the same state, or keeps a receipt. */
export const SCRIPTS = {
  open: script('allow-oom', [], OPEN),
  begin: script('', [LEDGER, CLAIMS, HELD], BEGIN),
  renew: script('allow-oom', [LEDGER, CLAIMS], 'renewClaims(input)'),
  commit: committer(''),
  tidy: committer('allow-oom'),
  rollback: script(
    'allow-oom',
    [ONCE, LEDGER, CLAIMS],
    `return once(input.ticket, function() return { releaseClaims(input.claim) and 'ok' or 'lapsed' } end)`,
  ),
  lease: script(
    'allow-oom',
    [ONCE, HELD, HELD_INDEXES, LEASE],
    'return once(input.ticket, function() return lease(input) end)',
  ),

  outbox: reader([OUTBOX], 'return readOutbox(input)'),
  records: reader([RECORDS], 'return readRecords(input)'),
  tally: reader([RECORDS], 'return tallyRecords(input.group)'),
  recorded: reader([LEDGER], 'return recorded(input.scope, input.ids)'),
  lapsed: reader([LEDGER], 'return lapsed(input.now, input.limit)'),
  ranges: reader(
    [LEDGER],
    `local scope, spans, limit = input.scope, input.spans, input.limit
     return { readRanges(scope, spans, 'taken', limit), readRanges(scope, spans, 'waived', limit) }`,
  ),
  held: reader([HELD], 'return readHeld(input.scope, input.transactions)'),
  heldIndex: reader([HELD], 'return readIndex(input)'),
  parts: reader([HELD], PARTS),
  poll: reader([OUTBOX, RECORDS, LEDGER, HELD], POLL),
};

export type ScriptName = keyof typeof SCRIPTS;

const SOURCE = Object.values(SCRIPTS).join('');
export const USED_COMMANDS = [...new Set(SOURCE.match(/(?<=\bcall(?:Each)?\(')[A-Z]+/g))];
