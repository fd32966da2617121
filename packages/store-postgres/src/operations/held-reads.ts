import type { HeldFilter, HeldLease, HeldRow, HeldTally, Part } from '@txwire/core/adapter';
import type { Call } from '../sql/call.ts';
import { eachRow, optionalNumber, type Query } from '../sql/query.ts';
import { FRESH_PLANS, lookUp, routine } from '../sql/routine.ts';
import { COMMIT_SYNCHRONOUSLY } from './transactions.ts';

const TAKE_ROW = `
  return next _row;
  update @.held set leased = true, due_at = _until, version = _version where id = _row.id;
  _taken := array_append(_taken, _row.transaction);
  _limit := _limit - 1;`;

const take = routine({
  name: 'lease_held',
  takes: { scope: 'text', now: 'bigint', until: 'bigint', version: 'text', limit: 'bigint', depth: 'bigint' },
  returns: 'setof @.held',
  declare: '_row @.held; _taken text[]; _blockers text[];',
  body: `${COMMIT_SYNCHRONOUSLY}
    perform @.lock_scopes(array[_scope]);
    for _row in select * from @.held where scope = _scope and due_at <= _now order by due_at, id limit _limit
    loop ${TAKE_ROW}
    end loop;
    while _depth > 0 and _limit > 0 and _taken is not null loop
      _blockers := _taken;
      _taken := null;
      _depth := _depth - 1;
      for _row in
        select follower.* from unnest(_blockers) blocker, lateral (
          select * from @.held where scope = _scope and blocked_by = blocker and not leased order by id limit _limit
        ) follower order by follower.id limit _limit
      loop ${TAKE_ROW}
      end loop;
    end loop;`,
});

const read = routine({
  name: 'read_held',
  takes: { scope: 'text', transactions: 'text[]' },
  returns: 'setof @.held',
  body: `
    return query select h.* from unnest(_transactions) given,
    ${lookUp('*', '@.held where scope = _scope and transaction = given')} h;`,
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
  name: 'tally_held',
  takes: {},
  returns: `table (scope text, destination text, reason text, count bigint, parts bigint, bytes numeric, oldest bigint)`,
  settings: [...FRESH_PLANS, 'enable_sort = off'],
  body: `
    return query
    select scope, min(destination), reason, count(*), sum(parts), sum(bytes), min(created_at) from @.held
    group by scope, reason;`,
});

const readParts = routine({
  name: 'read_parts',
  takes: { heldIds: 'text[]' },
  returns: 'setof @.parts',
  body: `return query select p.* from unnest(_heldIds) given, ${lookUp('*', '@.parts where held_id = given')} p;`,
});

const readPartsPage = routine({
  name: 'page_parts',
  takes: { heldId: 'text', after: 'bigint', limit: 'bigint', maxBytes: 'bigint' },
  returns: 'setof @.parts',
  declare: '_part @.parts;',
  body: `
    for _part in select * from @.parts where held_id = _heldId and position > _after order by position limit _limit loop
      return next _part;
      _maxBytes := _maxBytes - octet_length(_part.payload);
      exit when _maxBytes < 0;
    end loop;`,
});

export const heldReadRoutines = [take, read, list, count, readParts, readPartsPage];

/** The columns come in the table's order. */
function heldRows(call: Call): Query<HeldRow[]> {
  return eachRow(call, (fields) => {
    const [id, scope, transaction, destination, sender, ...rest] = fields;
    const [reason, createdAt, parts, bytes, dueAt, leased, blockedBy, stream, number, version, ...texts] = rest;
    const [keys, error, seal, detail] = texts;
    return {
      id,
      scope,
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
      seal: seal ?? null,
      detail: detail as string,
    };
  });
}

function partRows(call: Call): Query<Part[]> {
  return eachRow(call, ([heldId, position, payload]) => ({ heldId, position: Number(position), payload }));
}

export function lease(request: HeldLease): Query<HeldRow[]> {
  return heldRows(take(request));
}

export function held(scope: string, transactions: readonly string[]): Query<HeldRow[]> {
  return heldRows(read({ scope, transactions: [...new Set(transactions)] }));
}

export function heldList(
  { id, scope, transaction, destination, sender, stream, number, reasons, key, search }: HeldFilter,
  { after, limit, newestFirst }: { after?: string; limit: number; newestFirst?: boolean },
): Query<HeldRow[]> {
  const exact = { id, scope, transaction, destination, sender, stream, number };
  const quoted = { quotedKey: JSON.stringify(key), quotedSearch: JSON.stringify(search)?.slice(1, -1) };
  return heldRows(list({ ...exact, reasons, key, search, ...quoted, after, limit, newestFirst }));
}

export function heldTally(): Query<HeldTally[]> {
  return eachRow(count({}), ([scope, destination, reason, rows, parts, bytes, oldestAt]) => ({
    scope,
    destination,
    reason,
    rows: Number(rows),
    parts: Number(parts),
    bytes: Number(bytes),
    oldestAt: Number(oldestAt),
  }));
}

export function parts(heldIds: readonly string[]): Query<Part[]> {
  return partRows(readParts({ heldIds: [...new Set(heldIds)] }));
}

export function partsPage(heldId: string, after: number, limit: number, maxBytes: number): Query<Part[]> {
  return partRows(readPartsPage({ heldId, after, limit, maxBytes }));
}
