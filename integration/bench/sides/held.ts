import { setTimeout as sleep } from 'node:timers/promises';
import { PermanentError } from '@txwire/core';
import type { Buses } from './buses.ts';

/** Sending a million failures would take minutes, so one real failure is copied under other ids and keys. */
const COPY = `
  with copies as (
    insert into txwire.held
      (id, transaction, keys, scope, destination, sender, reason, created_at, parts, bytes, due_at, leased, version, error, seal, detail)
    select id || suffix, transaction || suffix, replace(keys, 'stuck', 'stuck' || suffix),
      scope, destination, sender, reason, created_at, parts, bytes, due_at, leased, version, error, seal, detail
    from txwire.held, (select lpad(n::text, 8, '0') as suffix from generate_series(2, $1::integer) n) suffixes
    returning id
  )
  insert into txwire.parts select copies.id, position, payload from copies, txwire.parts`;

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
