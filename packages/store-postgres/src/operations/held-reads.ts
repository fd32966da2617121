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
const EXACT_FILTERS = ['id', 'scope', 'transaction', 'destination', 'sender', 'stream', 'number'];

/**
 * Planned for each call, which drops the filters that are null. `keys` is JSON text, and is parsed only for rows where
 * the quoted form of the text occurs.
 */
const MATCHES = `${EXACT_FILTERS.map((name) => `(_${name} is null or ${name} = _${name})`).join(' and ')}
  and (_reasons is null or reason = any (_reasons))
  and (_key is null or case when strpos(keys, _quotedKey) > 0 then keys::jsonb ? _key end)
  and (_search is null or strpos(transaction, _search) > 0 or strpos(error, _search) > 0
    or case when strpos(keys, _quotedSearch) > 0
      then exists (select from json_array_elements_text(keys::json) key where strpos(key, _search) > 0) end)`;

/**
 * Walking in order of id fills a page quickly when matches are common, but is many times slower than a plain scan when
 * they are rare. So the walk is short, and if it fails a scan or another index answers: `id || ''` keeps the planner
 * from walking again. A filter that names one row needs no walk.
 */
function page(direction: 'asc' | 'desc', beyond: '>' | '<'): string {
  const next = `(_after is null or id ${beyond} _after)`;
  return `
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
    return query select * from @.held where ${MATCHES} and (_after is null or id || '' ${beyond} _after)
    order by id || '' ${direction} limit _limit;`;
}

const list = routine({
  name: 'list_held',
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
    search: 'text',
    quotedSearch: 'text',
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

export const heldReadRoutines = [read, readDue, readBlocked, list, count];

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
  const { id, transaction, destination, sender, stream, number, reasons, key, search, after, reverse } = scan;
  const exact = { id, scope, transaction, destination, sender, stream, number };
  const quoted = { quotedKey: JSON.stringify(key), quotedSearch: JSON.stringify(search)?.slice(1, -1) };
  return heldRows(list({ ...exact, reasons, key, search, ...quoted, after, limit, newestFirst: reverse }));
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
