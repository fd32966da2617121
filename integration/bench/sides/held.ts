import { setTimeout as sleep } from 'node:timers/promises';
import { PermanentError } from '@txwire/core';
import type { Run } from '../run.ts';
import type { Buses } from './buses.ts';

/** Sending a million failures would take minutes, so one real failure is copied under other ids and keys, in 20 groups. */
const COPY = `
  with copies as (
    insert into txwire.held
      (id, transaction, keys, scope, destination, sender, reason, created_at, parts, bytes, due_at, leased, version, error, seal, detail)
    select id || suffix, transaction || suffix, replace(keys, 'stuck', 'stuck' || suffix),
      scope, destination, sender, reason, created_at, parts, bytes, due_at, leased, version, error || chr(65 + n % 20), seal, detail
    from txwire.held, (select n, lpad(n::text, 8, '0') as suffix from generate_series(2, $1::integer) n) suffixes
    returning id
  )
  insert into txwire.parts select copies.id, position, payload from copies, txwire.parts`;

/** The newest rows of all, so that a page of them is as far as can be from the start. */
const WAITERS = `
  insert into txwire.held
    (id, transaction, blocked_by, reason, detail, keys, scope, destination, sender, created_at, leased, version, seal)
  select 'z' || id, 'z' || transaction, transaction, 'waiting', json_build_object('whole', true, 'blocker', json_build_object('id', transaction)),
    keys, scope, destination, sender, created_at, leased, version, seal
  from txwire.held order by id limit $1`;

/** Has one more transaction wait behind each of the first `count` failures. */
export async function blockKeys({ admin }: Run, count: number): Promise<void> {
  await admin.query(WAITERS, [count]);
  await admin.query('analyze txwire.held');
}

/** Leaves the run's subscription with `count` failed transactions. */
export async function holdFailures(buses: Buses, count: number): Promise<void> {
  const { run } = buses;
  const destination = buses.incoming[0] as string;
  const bus = await buses.bus('billing');
  await bus.subscribe(destination, () => Promise.reject(new PermanentError('The card was declined')));
  bus.on('held', () => {});
  await bus.send(destination, run.body(0), { key: 'stuck' });
  while ((await bus.held.list({ reason: 'failed' })).length === 0) await sleep(10);
  await bus.close();
  await run.admin.query(COPY, [count]);
  await run.admin.query('vacuum analyze txwire.held, txwire.parts');
  await run.admin.query('checkpoint');
}
