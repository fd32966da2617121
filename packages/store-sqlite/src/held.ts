import {
  causeOf,
  type HeldPut,
  type HeldRow,
  type HeldWhere,
  type HeldWrite,
  type Scans,
  type Tallies,
} from '@txwire/core/adapter';
import { conflict } from './failures.ts';
import { dropParts } from './parts.ts';
import { IN_LIST, LIMIT, type Sql } from './sql.ts';

const ROW = 'scope = ? and transaction_id = ?';
const SELECT = `select id, scope as namespace, transaction_id as "transaction", destination, sender,
  created_at as createdAt, parts, bytes, version, reason, due_at as dueAt, leased, blocked_by as blockedBy, stream, number,
  error, seal as commitRecord, keys, detail from txwire_held`;
/** The columns that can change. */
const STATE =
  'parts, bytes, version, reason, due_at, leased, blocked_by, stream, number, error, seal, keys, detail, cause';
const STATE_VALUES = STATE.replace(/\w+/g, '?');

const CONDITIONS: Record<keyof HeldWhere, string> = {
  id: 'id = @id',
  namespace: 'scope = @namespace',
  transaction: 'transaction_id = @transaction',
  destination: 'destination = @destination',
  sender: 'sender = @sender',
  key: 'exists (select 1 from json_each(keys) where value = @key)',
  // The plus stops SQLite from using an index by reason here, which would make it sort all rows for each page.
  reasons: '+reason in (select value from json_each(@reasons))',
  stream: 'stream = @stream',
  number: 'number = @number',
  cause: 'cause = @cause',
};

function select(sql: Sql, clauses: string, ...values: unknown[]): HeldRow[] {
  return sql
    .all<Omit<HeldRow, 'leased' | 'keys'> & { leased: number; keys: string }>(`${SELECT} ${clauses}`, ...values)
    .map((row) => ({ ...row, leased: row.leased === 1, keys: JSON.parse(row.keys) }));
}

export const held = {
  get(sql: Sql, namespace: string, transactions: readonly string[]): HeldRow[] {
    if (transactions.length === 0) return [];
    return select(sql, `where scope = ? and transaction_id ${IN_LIST}`, namespace, JSON.stringify(transactions));
  },

  scan(sql: Sql, scan: Scans['held']): HeldRow[] {
    const { namespace, limit } = scan;
    if ('dueBy' in scan) {
      return select(sql, `where scope = ? and due_at <= ? order by due_at, id ${LIMIT}`, namespace, scan.dueBy, limit);
    }
    if ('blockedBy' in scan) {
      const waiters = `indexed by txwire_held_blocked where scope = ? and blocked_by ${IN_LIST} and leased = 0 ${LIMIT}`;
      return select(sql, waiters, namespace, JSON.stringify(scan.blockedBy), limit);
    }
    const conditions = Object.entries(CONDITIONS)
      .filter(([field]) => scan[field as keyof HeldWhere] !== undefined)
      .map(([, condition]) => condition);
    if (scan.after !== undefined) conditions.push(scan.reverse ? 'id < @after' : 'id > @after');
    const [reason, ...others] = scan.reasons ?? [];
    const named = scan.id !== undefined || (namespace !== undefined && scan.transaction !== undefined);
    // Left to itself, the planner prefers the index that saves it the sort, and walks the whole namespace.
    let index = namespace !== undefined && scan.stream !== undefined ? 'indexed by txwire_held_number' : '';
    if (!index && !named && reason !== undefined && others.length === 0) {
      conditions.push('reason = @reason');
      index = `indexed by ${scan.cause === undefined ? 'txwire_held_reason' : 'txwire_held_cause'}`;
    }
    const clauses = `${index} where ${conditions.join(' and ') || 'true'} order by id ${scan.reverse ? 'desc' : ''}`;
    return select(sql, `${clauses} ${LIMIT}`, { ...scan, reason, reasons: JSON.stringify(scan.reasons) }, limit);
  },

  count(sql: Sql): Tallies['held']['tally'][] {
    return sql.all(
      `select scope as namespace, destination, reason, count(*) as rows, sum(parts) as size, sum(bytes) as bytes,
         min(created_at) as oldestAt
       from txwire_held indexed by txwire_held_tally group by reason, scope, destination`,
    );
  },
};

export const causes = {
  count(sql: Sql, { reasons, offset, limit }: Tallies['causes']['where']): Tallies['causes']['tally'][] {
    const query = `select reason, cause, count(*) as rows from txwire_held indexed by txwire_held_cause
      where reason ${IN_LIST} group by reason, cause order by rows desc, cause ${LIMIT} offset ?`;
    return sql.all(query, JSON.stringify(reasons), limit, offset);
  },
};

export function writeHeld(sql: Sql, write: HeldWrite): void {
  if (write.op === 'put') {
    put(sql, write);
    return;
  }
  const key = [write.namespace, write.transaction];
  if (write.op === 'touch') {
    sql.run(`update txwire_held set due_at = ? where ${ROW} and version = ?`, write.dueAt, key, write.version);
    return;
  }
  const row = sql.get<{ id: string; version: string }>(`select id, version from txwire_held where ${ROW}`, key);
  if (write.expect !== undefined && write.expect !== row?.version) throw conflict('A held row');
  if (!row) return;
  sql.run('delete from txwire_held where id = ?', row.id);
  dropParts(sql, row.id);
}

function put(sql: Sql, write: HeldPut): void {
  const { row, expect } = write;
  const { parts, bytes, version, reason, dueAt, leased, blockedBy, stream, number, error, commitRecord, detail } = row;
  const keys = JSON.stringify(row.keys);
  const state = [
    parts,
    bytes,
    version,
    reason,
    dueAt,
    Number(leased),
    blockedBy,
    stream,
    number,
    error,
    commitRecord,
    keys,
    detail,
    causeOf(row),
  ];
  const key = [row.namespace, row.transaction];
  const insert = `insert into txwire_held (scope, transaction_id, id, destination, sender, created_at, ${STATE})
    values (?, ?, ?, ?, ?, ?, ${STATE_VALUES}) on conflict (scope, transaction_id) do nothing`;
  const update = `update txwire_held set (${STATE}) = (${STATE_VALUES}) where ${ROW} and version = ?`;
  const changed =
    expect === null
      ? sql.run(insert, key, row.id, row.destination, row.sender, row.createdAt, state)
      : sql.run(update, state, key, expect);
  if (changed === 0) throw conflict('A held row');
  if (write.dropParts) dropParts(sql, row.id, write.dropParts);
}
