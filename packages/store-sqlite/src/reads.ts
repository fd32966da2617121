import type { Poll, PollResult, Reads } from '@txwire/core/adapter';
import { held, heldList, heldTally, parts, partsPage } from './held.ts';
import { lapsed, ranges, recorded } from './ledger.ts';
import { outbox, outboxFind, outboxTally } from './outbox.ts';
import { due, get, scan, tally, versionOf } from './records.ts';
import type { Sql } from './sql.ts';

/** The port's reads, each run by `read` at the time and on the connection that it chooses. */
export function reads(read: <T>(query: (sql: Sql) => T) => Promise<T>): Reads {
  const bind =
    <Arguments extends unknown[], T>(query: (sql: Sql, ...values: Arguments) => T) =>
    (...values: Arguments): Promise<T> =>
      read((sql) => query(sql, ...values));
  return {
    outbox: bind(outbox),
    outboxTally: bind(outboxTally),
    outboxFind: bind(outboxFind),
    get: bind(get),
    scan: bind(scan),
    due: bind(due),
    tally: bind(tally),
    recorded: bind(recorded),
    lapsed: bind(lapsed),
    ranges: bind(ranges),
    held: bind(held),
    heldList: bind(heldList),
    heldTally: bind(heldTally),
    parts: bind(parts),
    partsPage: bind(partsPage),
    poll: bind(poll),
  };
}

function poll(sql: Sql, { now, sender, heldScopes, recordScopes, watch }: Poll): PollResult {
  return {
    outbox: sql.exists('select 1 from txwire_outbox where sender = ? and due_at <= ?', sender, now),
    lapsed: sql.exists('select 1 from txwire_ledger where keep_until <= ?', now),
    heldScopes: heldScopes.map((scope) =>
      sql.exists('select 1 from txwire_held where scope = ? and due_at <= ?', scope, now),
    ),
    recordScopes: recordScopes.map(({ shelf, scope }) =>
      sql.exists('select 1 from txwire_records where shelf = ? and scope = ? and due_at <= ?', shelf, scope, now),
    ),
    watch: watch.map(({ scope, key }) => versionOf(sql, 'state', scope, key)),
  };
}
