import type { HeldRow, Scans, Tallies } from '@txwire/core/adapter';
import type { Call } from '../sql/call.ts';
import { eachRow, optionalNumber, type Query } from '../sql/query.ts';
import { FRESH_PLANS, lookUp, routine } from '../sql/routine.ts';

/** Core asks about every transaction that it finishes, and nearly always none matches. One probe then covers the list. */
export function returnUnlessAny(column: string, list: string, condition = 'true'): string {
  return `
    if not exists (
      select from (select min(given collate "C") low, max(given collate "C") high from unnest(${list}) given) bounds,
      ${lookUp('', `@.held where scope = _scope and ${column} between low and high and ${condition}`)} candidate
    ) then return; end if;`;
}

const read = routine({
  name: 'read_held',
  takes: { scope: 'text', transactions: 'text[]' },
  returns: 'setof @.held',
  body: `
    return query select h.* from unnest(_transactions) given,
    ${lookUp('*', '@.held where scope = _scope and transaction = given')} h;`,
});

const readDue = routine({
  name: 'due_held',
  takes: { scope: 'text', dueBy: 'bigint', limit: 'bigint' },
  returns: 'setof @.held',
  body: 'return query select * from @.held where scope = _scope and due_at <= _dueBy order by due_at, id limit _limit;',
});

const readBlocked = routine({
  name: 'blocked_held',
  takes: { scope: 'text', blockedBy: 'text[]', limit: 'bigint' },
  returns: 'setof @.held',
  body: `${returnUnlessAny('blocked_by', '_blockedBy', 'not leased')}
    return query select h.* from unnest(_blockedBy) given, lateral (
      select * from @.held where scope = _scope and blocked_by = given and not leased order by id limit _limit
    ) h order by h.id limit _limit;`,
});

const WALK_ROWS = 5000;
const EXACT_FILTERS = ['id', 'scope', 'transaction', 'destination', 'sender', 'stream', 'number', 'cause'];

/**
 * Planned for each call, which drops the filters that are null. `keys` is JSON text, and is parsed only for rows where
 * the quoted form of the text occurs.
 */
const MATCHES = `${EXACT_FILTERS.map((name) => `(_${name} is null or ${name} = _${name})`).join(' and ')}
  and (_reasons is null or reason = any (_reasons)) and (_reason is null or reason = _reason)
  and (_key is null or case when strpos(keys, _quotedKey) > 0 then keys::jsonb ? _key end)`;

/**
 * Walking in order of id fills a page quickly when matches are common, but is many times slower than a plain scan when
 * they are rare. So the walk is short, and if it fails a scan or another index answers: `id || ''` keeps the planner
 * from walking again. A filter that names one row needs no walk, and a cause has an index that is in order already.
 */
function page(direction: 'asc' | 'desc', beyond: '>' | '<'): string {
  const next = `(_after is null or id ${beyond} _after)`;
  return `
    if _reason is not null and _cause is not null then
      -- As a range, these are in the sort, which then no other index can give.
      return query select * from @.held where reason = _reason and cause >= _cause and cause <= _cause and ${next}
        and ${MATCHES.replace('(_cause is null or cause = _cause)', 'true')} order by cause ${direction}, id ${direction} limit _limit;
      return;
    end if;
    if _id is null and _transaction is null and (_stream is null or _number is null) then
      _rows := array(
        select whole from (
          select held as whole, * from @.held where ${next} order by id ${direction} limit ${WALK_ROWS} + _limit
        ) walked where ${MATCHES} order by id ${direction} limit _limit
      );
      if cardinality(_rows) = _limit then
        return query select * from unnest(_rows);
        return;
      end if;
    end if;
    -- Most filters can find the ids in held_cause alone.
    return query select h.* from (
      select id as found from @.held where ${MATCHES} and (_after is null or id || '' ${beyond} _after)
      order by id || '' ${direction} limit _limit
    ) page, ${lookUp('*', '@.held where id = found')} h order by h.id ${direction};`;
}

const list = routine({
  name: 'page_held',
  takes: {
    id: 'text',
    scope: 'text',
    transaction: 'text',
    destination: 'text',
    sender: 'text',
    stream: 'text',
    number: 'bigint',
    reasons: 'text[]',
    key: 'text',
    quotedKey: 'text',
    reason: 'text',
    cause: 'text',
    after: 'text',
    limit: 'bigint',
    newestFirst: 'boolean',
  },
  returns: 'setof @.held',
  settings: FRESH_PLANS,
  declare: '_rows @.held[];',
  body: `
    if _newestFirst then ${page('desc', '<')} else ${page('asc', '>')} end if;`,
});

const count = routine({
  name: 'count_held',
  takes: {},
  returns: `table (scope text, destination text, reason text, count bigint, parts bigint, bytes numeric, oldest bigint)`,
  settings: [...FRESH_PLANS, 'enable_sort = off'],
  body: `
    return query
    select scope, destination, reason, count(*), sum(parts), sum(bytes), min(created_at) from @.held
    group by scope, destination, reason;`,
});

const causes = routine({
  name: 'count_causes',
  takes: { reasons: 'text[]', offset: 'bigint', limit: 'bigint' },
  returns: 'table (reason text, cause text, count bigint)',
  settings: FRESH_PLANS,
  body: `
    return query
    select reason, cause, count(*) from @.held where reason = any (_reasons)
    group by reason, cause order by 3 desc, cause offset _offset limit _limit;`,
});

export const heldReadRoutines = [read, readDue, readBlocked, list, count, causes];

/** The columns come in the table's order. */
function heldRows(call: Call): Query<HeldRow[]> {
  return eachRow(call, (fields) => {
    const [id, namespace, transaction, destination, sender, ...rest] = fields;
    const [reason, createdAt, parts, bytes, dueAt, leased, blockedBy, stream, number, version, ...texts] = rest;
    const [keys, error, commitRecord, detail] = texts;
    return {
      id,
      namespace,
      transaction,
      destination,
      sender,
      reason: reason as string,
      createdAt: Number(createdAt),
      parts: Number(parts),
      bytes: Number(bytes),
      dueAt: optionalNumber(dueAt),
      leased: leased === 't',
      blockedBy: blockedBy ?? null,
      stream: stream ?? null,
      number: optionalNumber(number),
      version: version as string,
      keys: JSON.parse(keys as string),
      error: error ?? null,
      commitRecord: commitRecord ?? null,
      detail: detail as string,
    };
  });
}

export function getHeld(namespace: string, transactions: readonly string[]): Query<HeldRow[]> {
  return heldRows(read({ scope: namespace, transactions }));
}

export function scanHeld(scan: Scans['held']): Query<HeldRow[]> {
  const { namespace: scope, limit } = scan;
  if ('dueBy' in scan) return heldRows(readDue({ scope, dueBy: scan.dueBy, limit }));
  if ('blockedBy' in scan) return heldRows(readBlocked({ scope, blockedBy: [...new Set(scan.blockedBy)], limit }));
  const { id, transaction, destination, sender, stream, number, cause, reasons, key, after, reverse } = scan;
  const exact = { id, scope, transaction, destination, sender, stream, number, cause };
  const anyOf = { reasons, reason: reasons?.length === 1 ? reasons[0] : undefined };
  return heldRows(
    list({ ...exact, ...anyOf, key, quotedKey: JSON.stringify(key), after, limit, newestFirst: reverse }),
  );
}

export function countCauses(where: Tallies['causes']['where']): Query<Tallies['causes']['tally'][]> {
  return eachRow(causes(where), ([reason, cause, rows]) => ({ reason, cause, rows: Number(rows) }));
}

export function countHeld(): Query<Tallies['held']['tally'][]> {
  return eachRow(count({}), ([namespace, destination, reason, rows, parts, bytes, oldestAt]) => ({
    namespace,
    destination,
    reason,
    rows: Number(rows),
    size: Number(parts),
    bytes: Number(bytes),
    oldestAt: Number(oldestAt),
  }));
}
