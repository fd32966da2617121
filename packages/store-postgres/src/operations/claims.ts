import type { BeginOptions, Claim, ClaimResult } from '@txwire/core/adapter';
import { sqlState } from '../errors.ts';
import { BEGIN_READ_COMMITTED, type Call, oneOff, statement } from '../sql/call.ts';
import { chunks, columns, compare } from '../sql/lists.ts';
import { lookUp, routine } from '../sql/routine.ts';
import type { Result } from '../wire/batch.ts';
import { RECORDED } from './ledger.ts';
import { overlapping, SPANS } from './ranges.ts';
import { MARKER } from './transactions.ts';

/** How long a claim waits for another transaction that holds the same entry. It ends with the function. */
const BUSY_AFTER = `lock_timeout = '100ms'`;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const SETTINGS = { idleMs: 'text', lazy: 'boolean' } as const;

/** As one plain expression, which PL/pgSQL evaluates without starting the executor. */
const APPLY_SETTINGS = `
  _ignored := set_config('${MARKER}', 'open', true) is null
    or (_lazy and set_config('synchronous_commit', 'off', true) is null)
    or (_idleMs is not null and set_config('idle_in_transaction_session_timeout', _idleMs, true) is null);`;

/** The key of the advisory lock that is an id's reservation. */
const reservation = (scope: string, id: string): string => `hashtextextended('@.' || ${scope} || ' ' || ${id}, 1)`;

// Each routine returns its share of a ClaimResult as JSON, or null if it has nothing to add.

/**
 * The path of every ordinary message: one entry, and perhaps its own number, its own held row and one predecessor.
 * Each setting costs time on every call, so it has no more than its three lookups need.
 */
const claimOne = routine({
  name: 'claim_one',
  takes: {
    scope: 'text',
    id: 'text',
    stream: 'text',
    number: 'bigint',
    keepUntil: 'bigint',
    askNumber: 'boolean',
    askHeld: 'boolean',
    probe: 'text',
    ...SETTINGS,
  },
  returns: 'json',
  settings: [BUSY_AFTER, 'enable_seqscan = off', 'enable_sort = off', 'plan_cache_mode = force_generic_plan'],
  declare: '_ignored boolean; _inserted boolean; _low bigint; _high bigint; _version text; _found text;',
  body: `${APPLY_SETTINGS}
    _ignored := pg_advisory_xact_lock(${reservation('_scope', '_id')}) is null;
    insert into @.ledger (id, scope, stream, number, keep_until) values (_id, _scope, _stream, _number, _keepUntil)
    on conflict do nothing;
    _inserted := found;
    if _askNumber then
      select low, high into _low, _high from @.ranges
      where scope = _scope and stream = _stream and kind = 'taken' and high >= _number order by high limit 1;
    end if;
    if _askHeld then
      select version into _version from @.held where scope = _scope and transaction = _id;
    end if;
    if _probe is not null then
      select id into _found from @.ledger where id = _probe and scope = _scope;
    end if;
    if _inserted and (_low <= _number) is not true and _version is null and _found is null then return null; end if;
    return json_build_object(
      'existing', case when not _inserted then array[_id] end,
      'found', case when _found is not null then array[_found] end,
      'versions', case when _version is not null
        then array[json_build_object('transaction', _id, 'version', _version)] end,
      'taken', case when _low <= _number then array[json_build_object('stream', _stream, 'from', _low, 'to', _high)] end
    );`,
});

const INSERT_ENTRIES = `
  insert into @.ledger (id, scope, stream, number, keep_until)
  select unnest(_id), _scope, unnest(_stream), unnest(_number), unnest(_keepUntil)`;

/** Duplicates are rare, and looking for them first makes an insert half as dear again. So a long list is tried as it is. */
const claimMany = routine({
  name: 'claim_many',
  takes: { scope: 'text', id: 'text[]', stream: 'text[]', number: 'bigint[]', keepUntil: 'bigint[]', ...SETTINGS },
  returns: 'json',
  settings: [BUSY_AFTER, 'plan_cache_mode = force_generic_plan', 'jit = off'],
  declare: '_ignored boolean; _inserted text[];',
  body: `${APPLY_SETTINGS}
    if cardinality(_id) >= 32 then
      begin
        ${INSERT_ENTRIES};
        return null;
      exception when unique_violation then
      end;
    end if;
    with inserted as (${INSERT_ENTRIES} on conflict do nothing returning id)
    select array(select id from inserted) into _inserted;
    if cardinality(_inserted) = cardinality(_id) then return null; end if;
    return json_build_object('existing', array(select unnest(_id) except select unnest(_inserted)));`,
});

const answer = routine({
  name: 'answer_claim',
  takes: { scope: 'text', ids: 'text[]', ...SPANS, held: 'text[]' },
  returns: 'json',
  body: `
    return json_build_object(
      'found', array(${RECORDED}),
      'taken', array(
        select json_build_object('stream', s.stream, 'from', r.low, 'to', r.high)
        from unnest(_stream, _from, _to) s (stream, low, high),
        ${lookUp('low, high', `@.ranges where ${overlapping('s.stream', `'taken'`, 's.low', 's.high')}`)} r
      ),
      'versions', array(
        select json_build_object('transaction', given, 'version', h.version)
        from unnest(_held) given, ${lookUp('version', '@.held where scope = _scope and transaction = given')} h
      )
    );`,
});

const reserve = routine({
  name: 'reserve',
  takes: { scope: 'text', unlock: 'text[]', lock: 'text[]' },
  returns: 'json',
  settings: ['plan_cache_mode = force_generic_plan'],
  body: `
    perform pg_advisory_unlock(${reservation('_scope', 'id')}) from unnest(_unlock) id;
    return json_build_object(
      'existing', array(select id from unnest(_lock) id where not pg_try_advisory_lock(${reservation('_scope', 'id')}))
    );`,
});

export const claimRoutines = [claimOne, claimMany, answer, reserve];

/** The locks come first: after them, what the ledger lacks can be added only by their holder. */
export function reservationCalls(unlock: string[], lock: string[], { scope, probes, spans, held }: Claim): Call[] {
  const calls = [reserve({ scope, unlock, lock })];
  if (lock.length > 0)
    calls.push(answer({ scope, ids: [...lock, ...probes], ...columns(spans, 'stream', 'from', 'to'), held }));
  return calls;
}

const BEGIN = statement('begin');
const MARK = statement(`set local ${MARKER} = 'open'`);
const LAZY = statement('set local synchronous_commit = off');
const NOTHING: ClaimResult = { existing: [], found: [], taken: [], versions: [] };

export function beginCalls({ claim, idleMs, lazy = false, reserved }: BeginOptions): Call[] {
  const idle = idleMs === undefined ? undefined : String(Math.min(Math.ceil(idleMs), MAX_TIMEOUT_MS));
  if (claim) return [BEGIN_READ_COMMITTED, ...(reserved ? reservedCalls : claimCalls)(claim, idle, lazy)];
  // None of these takes a snapshot, so the user may still choose an isolation level.
  const calls = [BEGIN, MARK];
  if (lazy) calls.push(LAZY);
  if (idle) calls.push(oneOff(`set local idle_in_transaction_session_timeout = ${idle}`));
  return calls;
}

/**
 * While the reservation stands, nobody else can have handled the id and the server cannot have crashed, so all that was
 * asked then still holds. If it has gone, its lock is free, and the null fails the insert. This is plain SQL because
 * PL/pgSQL compiles its expressions again in each transaction, which here would cost more than the insert.
 */
const CLAIM_RESERVED = `
  insert into @.ledger (id, scope, stream, number, keep_until)
  values ($1::text, $2::text, $3, $4, case
    when set_config('${MARKER}', 'open', true) is not null
      and (not $6 or set_config('synchronous_commit', 'off', true) is not null)
      and ($7::text is null or set_config('idle_in_transaction_session_timeout', $7, true) is not null)
      and not pg_try_advisory_xact_lock(${reservation('$2', '$1')})
    then $5::bigint end)`;

function reservedCalls({ scope, entries }: Claim, idleMs: string | undefined, lazy: boolean): Call[] {
  return entries.map(({ id, stream = null, number, keepUntil }) => ({
    sql: CLAIM_RESERVED,
    values: [id, scope, stream, number?.toString() ?? null, String(keepUntil), String(lazy), idleMs ?? null],
  }));
}

function claimCalls(claim: Claim, idleMs: string | undefined, lazy: boolean): Call[] {
  const { scope, entries, probes, spans, held } = claim;
  const [entry] = entries;
  if (entry && entries.length === 1 && probes.length <= 1) {
    const { id, stream, number, keepUntil } = entry;
    const ownNumber = spans.every((span) => span.stream === stream && span.from === number && span.to === number);
    if (ownNumber && held.every((transaction) => transaction === id)) {
      const [askNumber, askHeld, probe] = [spans.length > 0, held.length > 0, probes[0]];
      return [claimOne({ scope, id, stream, number, keepUntil, askNumber, askHeld, probe, idleMs, lazy })];
    }
  }
  // In one order everywhere, so that two claims never wait for each other. With no entries, the settings still apply.
  const sorted = entry ? chunks(entries.toSorted((a, b) => compare(a.id, b.id))) : [[]];
  const calls = sorted.map((chunk) =>
    claimMany({ scope, ...columns(chunk, 'id', 'stream', 'number', 'keepUntil'), idleMs, lazy }),
  );
  if (probes.length || spans.length || held.length) {
    calls.push(answer({ scope, ids: probes, ...columns(spans, 'stream', 'from', 'to'), held }));
  }
  return calls;
}

export function claimResult(results: readonly Result[]): ClaimResult {
  let total = NOTHING;
  for (const { rows } of results) {
    const text = rows[0]?.[0];
    if (!text) continue;
    const share: Partial<ClaimResult> = JSON.parse(text);
    total = {
      existing: total.existing.concat(share.existing ?? []),
      found: total.found.concat(share.found ?? []),
      taken: total.taken.concat(share.taken ?? []),
      versions: total.versions.concat(share.versions ?? []),
    };
  }
  return total;
}

/** The lock timed out, or the server found a deadlock first. */
export function isBusy(error: unknown): boolean {
  const state = sqlState(error);
  return state === '55P03' || state === '40P01';
}
