import { setTimeout as sleep } from 'node:timers/promises';
import type { Run } from '../run.ts';
import { drain } from './flow.ts';

/** Drains, and then counts the store's rows until the retention time is over and they have stopped going. */
export async function retention(run: Run): Promise<void> {
  await drain(run);
  const { rows: tables } = await run.admin.query(`select tablename from pg_tables where schemaname = 'txwire'`);
  const total = `select ${tables.map(({ tablename }) => `(select count(*) from txwire.${tablename})`).join(' + ')}`;
  await sleep(run.trial.retentionMs);
  let rows = Number.POSITIVE_INFINITY;
  do {
    run.figures.rows = rows;
    await sleep(3000);
    rows = await run.number(total);
  } while (rows < run.figures.rows);
  run.figures.rows = rows;
}

/** A bus that has sent and handled one message, and then has nothing to do. */
export async function idle(run: Run): Promise<void> {
  const { postgres } = await import('@txwire/store-postgres');
  const { Buses } = await import('../sides/buses.ts');
  const { subscribe } = await import('../sides/subscribe.ts');
  const buses = await Buses.open(run);
  let queries = 0;
  const pool = run.pool(20).on('connect', (client) => client.connection.on('readyForQuery', () => queries++));
  const bus = await subscribe(buses, { store: postgres(pool) });
  run.expected = 1;
  await bus.send(...buses.message(0));
  await run.finished();
  globalThis.gc?.();
  await sleep(3000);

  const [before, cpu, seconds] = [queries, process.cpuUsage(), run.trial.count];
  await sleep(seconds * 1000);
  const { user, system } = process.cpuUsage(cpu);
  run.figures.corePercent = (user + system) / seconds / 10_000;
  run.figures.queriesPerSecond = (queries - before) / seconds;
}
