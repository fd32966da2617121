import type { NewOutboxRow, OutboxRow, Scans, Tallies, Writes } from '@txwire/core/adapter';
import { chunks, columns } from '@txwire/sql';
import { raiseConflict } from '../errors.ts';
import { type Call, call } from '../sql/call.ts';
import { eachRow, type Query } from '../sql/query.ts';
import { FRESH_PLANS, lookUp, routine } from '../sql/routine.ts';

const insert = routine({
  name: 'enqueue',
  takes: {
    sender: 'text[]',
    destination: 'text[]',
    dueAt: 'bigint[]',
    createdAt: 'bigint[]',
    messages: 'bigint[]',
    payload: 'text[]',
  },
  settings: ['plan_cache_mode = force_generic_plan'],
  body: `
    insert into @.outbox (sender, destination, due_at, created_at, messages, payload)
    select unnest(_sender), unnest(_destination), unnest(_dueAt), unnest(_createdAt), unnest(_messages),
      unnest(_payload);`,
});

const remove = routine({
  name: 'dequeue',
  takes: { sender: 'text', runs: 'text[]', positions: 'text[]' },
  body: `
    if not _runs <@ array(select id from @.runs) then
      ${raiseConflict('the server has crashed since these outbox rows were read')}
    end if;
    delete from @.outbox where ctid = any (array(
      select o.ctid from unnest(_positions) given, ${lookUp(
        'ctid',
        `@.outbox where sender = _sender
        and due_at = split_part(given, ':', 2)::bigint and serial = split_part(given, ':', 3)::bigint`,
      )} o
    ));`,
});

/**
 * A row can be read before its lazy commit is durable. If a crash then loses it, its handler runs again and its serial
 * number may be reused, so the relay must not go on with what it read. A position therefore starts with an id for this
 * run of the server. That id is kept in an unlogged table, which every crash and failover empties.
 */
const read = routine({
  name: 'scan_outbox',
  takes: { sender: 'text', dueBy: 'bigint', limit: 'bigint', maxBytes: 'bigint', search: 'text' },
  returns: 'table (handle text, destination text, payload text)',
  declare: '_run text; _bytes bigint;',
  body: `
    select id into _run from @.runs order by id limit 1;
    if not found then
      insert into @.runs values (left(gen_random_uuid()::text, 8)) returning id into _run;
    end if;
    for handle, destination, payload, _bytes in
      select _run || ':' || due_at || ':' || serial, destination, payload, octet_length(payload) from @.outbox
      where sender = _sender and due_at <= _dueBy and (_search is null or strpos(payload, _search) > 0)
      order by due_at, serial limit _limit
    loop
      return next;
      _maxBytes := _maxBytes - _bytes;
      exit when _maxBytes < 0;
    end loop;`,
});

const count = routine({
  name: 'tally_outbox',
  takes: { sender: 'text', now: 'bigint' },
  returns: 'table (destination text, delayed boolean, count bigint, size bigint, oldest_at bigint)',
  settings: FRESH_PLANS,
  body: `
    return query
    select destination, due_at > _now, count(*), sum(messages), min(created_at) from @.outbox
    where sender = _sender group by 1, 2;`,
});

const update = routine({
  name: 'rewrite_outbox',
  takes: { sender: 'text', position: 'text', messages: 'bigint', payload: 'text' },
  body: `
    update @.outbox set messages = _messages, payload = _payload
    where sender = _sender and due_at = split_part(_position, ':', 2)::bigint and serial = split_part(_position, ':', 3)::bigint
      and split_part(_position, ':', 1) in (select id from @.runs);`,
});

export const outboxRoutines = [insert, remove, update, read, count];

/** It keeps the table's empty pages: giving them back would lock senders out, and they will soon be used again. */
export const VACUUM_OUTBOX = call('vacuum (skip_locked, index_cleanup on, truncate off) @.outbox');

export function insertOne({ sender, destination, dueAt, createdAt, messages, payload }: NewOutboxRow): Call {
  return {
    sql: 'insert into @.outbox (sender, destination, due_at, created_at, messages, payload) values ($1, $2, $3, $4, $5, $6)',
    values: [sender, destination, `${dueAt}`, `${createdAt}`, `${messages}`, payload],
  };
}

export function enqueue(rows: Writes['enqueue']): Call[] {
  return chunks(rows, (row) => row.payload.length).map((chunk) =>
    insert(columns(chunk, 'sender', 'destination', 'dueAt', 'createdAt', 'messages', 'payload')),
  );
}

export function dequeue(rows: Writes['dequeue']): Call[] {
  return chunks(rows?.positions).map((positions) => {
    const runs = new Set(positions.map((position) => position.slice(0, position.indexOf(':'))));
    return remove({ sender: rows?.sender, runs: [...runs], positions });
  });
}

export const rewrite = (rows: Writes['rewrite'] = []): Call[] => rows.map(update);

export function scanOutbox({ sender, dueBy, limit, maxBytes, search }: Scans['outbox']): Query<OutboxRow[]> {
  const call = read({ sender, dueBy, limit, maxBytes, search });
  return eachRow(call, ([position, destination, payload]) => ({ position, destination, payload }));
}

export function countOutbox({ sender, now }: Tallies['outbox']['where']): Query<Tallies['outbox']['tally'][]> {
  return eachRow(count({ sender, now }), ([destination, delayed, rows, size, oldestAt]) => ({
    destination,
    delayed: delayed === 't',
    rows: Number(rows),
    size: Number(size),
    oldestAt: Number(oldestAt),
  }));
}
