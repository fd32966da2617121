import type { BeginOptions, Claim, ClaimResult, IsolationLevel } from '@txwire/core/adapter';
import { chunks, columns, compare } from '@txwire/sql';
import { isLostRace, sqlState } from '../errors.ts';
import type { Result } from '../pool/link.ts';
import { type Call, combine, type Row } from '../sql/call.ts';
import type { Query } from '../sql/query.ts';
import { lookUp, routine } from '../sql/routine.ts';
import { RECORDED } from './ledger.ts';
import { argumentsOf, BUSY_AFTER_MS, isSmall, NOTICE_CLOSE_MS } from './quick-claim.ts';
import { overlapping, SPANS } from './ranges.ts';

/** How long a claim waits for another transaction that holds the same entry. It ends with the function. */
const BUSY_AFTER = `lock_timeout = ${BUSY_AFTER_MS}`;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** With this, closing the connection stops a running statement and frees its locks. */
export const NOTICE_CLOSE = `set local client_connection_check_interval = ${NOTICE_CLOSE_MS}`;

// Each routine returns its share of a ClaimResult as JSON, or null if it has nothing to add.

/** Answers a small claim in full. Each planner setting costs time on every call, so it has only those that it needs. */
const claimOne = routine({
  name: 'claim_entry',
  takes: {
    scope: 'text',
    id: 'text',
    stream: 'text',
    number: 'bigint',
    keepUntil: 'bigint',
    probe: 'text',
    askNumber: 'boolean',
    askHeld: 'boolean',
  },
  returns: 'json',
  settings: [BUSY_AFTER, 'enable_seqscan = off', 'enable_sort = off', 'plan_cache_mode = force_generic_plan'],
  declare: '_inserted boolean; _low bigint; _high bigint; _version text; _found text;',
  body: `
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

/** Duplicates are rare, and ON CONFLICT makes an insert cost half as much again. So a long list is first tried without it. */
const claimMany = routine({
  name: 'claim_entries',
  takes: { scope: 'text', id: 'text[]', stream: 'text[]', number: 'bigint[]', keepUntil: 'bigint[]' },
  returns: 'json',
  settings: [BUSY_AFTER, 'plan_cache_mode = force_generic_plan', 'jit = off'],
  declare: '_inserted text[];',
  body: `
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

/** The quick claim's lookup of a predecessor. Written into that statement, it would be planned as a scan of a new ledger. */
const hasEntry = routine({
  name: 'has_entry',
  takes: { scope: 'text', id: 'text' },
  returns: 'boolean',
  settings: ['enable_seqscan = off'],
  body: 'perform from @.ledger where id = _id and scope = _scope; return found;',
});

export const claimRoutines = [hasEntry, claimOne, claimMany, answer];

/** What follows one transaction's BEGIN. */
export interface Opening {
  /** The settings, and the claim too if it is a small one. It has no parameters, so it can share a query. */
  readonly setUp: string;
  /** The claim, if it is not in `setUp`. */
  readonly rest: readonly Call[];
  /** Its questions, which are to be answered before a transaction that keeps one snapshot begins. */
  readonly askFirst: Claim | undefined;
}

const NOTHING: ClaimResult = { existing: [], found: [], taken: [], versions: [] };

export const beginSql = (isolation: IsolationLevel): string => `begin isolation level ${isolation}`;
export const timeoutOf = (idleMs: number): number => Math.min(Math.ceil(idleMs), MAX_TIMEOUT_MS);

export function openingOf(
  { claim, idleMs, lazy }: BeginOptions,
  isolation: IsolationLevel,
  { schema, noticesClose }: { schema: string; noticesClose: boolean },
): Opening {
  const isolated = isolation !== 'read committed';
  // Under SERIALIZABLE, transactions that read the ledger beside each other's inserts would nearly all be refused.
  const askFirst = claim && isolated && hasQuestions(claim) ? claim : undefined;
  const own = askFirst ? { ...askFirst, probes: [], spans: [], held: [] } : claim;
  const small = own && smallPartsOf(own);
  // None of the settings takes a snapshot, so with no claim the user may still choose an isolation level.
  const statements = [
    noticesClose && NOTICE_CLOSE,
    lazy && 'set local synchronous_commit = off',
    idleMs !== undefined && `set local idle_in_transaction_session_timeout = ${timeoutOf(idleMs)}`,
    ...(small ?? []).map(
      (part) =>
        `select "${schema}".claim_entry(${argumentsOf(part)}, ${part.spans.length > 0}, ${part.held.length > 0})`,
    ),
  ];
  const setUp = statements.filter(Boolean).join('; ');
  return { setUp, rest: own && !small ? claimCalls(own) : [], askFirst };
}

/** A claim as one or two small ones, if it can be. A request, or a message with an id of its own, has a second entry. */
function smallPartsOf(claim: Claim): Claim[] | undefined {
  const [first, second, third] = claim.entries;
  if (!first || third) return undefined;
  const main = second ? { ...claim, entries: [first] } : claim;
  if (!isSmall(main)) return undefined;
  if (!second) return [main];
  const extra = { ...claim, entries: [second], probes: [], spans: [], held: [] };
  // In the order of `claimCalls`. The probe goes last, since whoever has either entry open may commit it meanwhile.
  if (compare(first.id, second.id) > 0) return [extra, main];
  return [
    { ...main, probes: [] },
    { ...extra, probes: claim.probes },
  ];
}

/**
 * Answers a claim's questions before its entries are inserted. Pruning may then turn an entry into a range between the
 * two steps, so this looks for the entries as well.
 */
export function questionsOf(claim: Claim): Query<ClaimResult> {
  const ids = new Set(claim.entries.map(({ id }) => id));
  return {
    call: answerCall({ ...claim, probes: [...claim.probes, ...ids] }),
    parse(rows) {
      const { found, taken, versions } = addShares(NOTHING, rows);
      return {
        existing: found.filter((id) => ids.has(id)),
        found: found.filter((id) => !ids.has(id)),
        taken,
        versions,
      };
    },
  };
}

export function claimResult(results: readonly Result[], earlier: ClaimResult = NOTHING): ClaimResult {
  const total = results.reduce((sum, { rows }) => addShares(sum, rows), earlier);
  return earlier.existing.length > 0 ? { ...total, existing: [...new Set(total.existing)] } : total;
}

/** The lock timed out, the server found a deadlock first, or the entry committed after the transaction's snapshot. */
export function isBusy(error: unknown): boolean {
  return sqlState(error) === '55P03' || isLostRace(error);
}

function hasQuestions({ probes, spans, held }: Claim): boolean {
  return probes.length + spans.length + held.length > 0;
}

function answerCall({ namespace, probes, spans, held }: Claim): Call {
  return answer({ scope: namespace, ids: probes, ...columns(spans, 'stream', 'from', 'to'), held });
}

function claimCalls(claim: Claim): Call[] {
  const { namespace, entries } = claim;
  // In one order everywhere, so that two claims never wait for each other.
  const calls = chunks(entries.toSorted((a, b) => compare(a.id, b.id))).map((chunk) =>
    claimMany({ scope: namespace, ...columns(chunk, 'id', 'stream', 'number', 'keepUntil') }),
  );
  return combine(hasQuestions(claim) ? [...calls, answerCall(claim)] : calls);
}

function addShares(sum: ClaimResult, [row = []]: readonly Row[]): ClaimResult {
  let total = sum;
  for (const text of row) {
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
