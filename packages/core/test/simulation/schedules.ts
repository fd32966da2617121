import { txwire } from '@txwire/core';
import { Cluster, MAX_SKEW_MS } from './cluster.ts';

const FAULTS_MS = 8000;
const RECOVERY_MS = 300_000;
const EXPECTED = ['STORE_UNAVAILABLE', 'COMMIT_UNKNOWN', 'BROKER_UNAVAILABLE', 'CLOSED'];
const schedule = { name: 'beat', cron: '* * * * * *', destination: 'beats', body: null };
const destinations = { beats: { exclusive: true } };

/**
 * Runs a schedule that every replica puts as it starts, under the faults that a seed chooses. Each tick must be sent in one
 * transaction and handled once. Resolves to what went wrong.
 */
export async function simulateSchedules(seed, sabotage = {}) {
  const cluster = new Cluster(seed, sabotage);
  const { clock } = cluster;
  const handled = () => cluster.store('billing').committed('ticks');
  const handler = ({ headers }, tx) => {
    tx.db.append('ticks', Date.parse(headers['txwire-tick']));
    if (cluster.hostile && cluster.chance(0.1)) throw new Error('It stumbled.');
  };
  const owed = await clock.run(
    async () => {
      await cluster.run('billing', async (process) => {
        const bus = await txwire({ ...process, destinations });
        await bus.subscribe('beats', handler, { maxAttempts: Number.POSITIVE_INFINITY, backoffMs: 50 });
        return bus;
      });
      await cluster.pass(2 * MAX_SKEW_MS);
      const shop = async (process) => {
        const bus = await txwire({ ...process, destinations });
        await bus.schedules.put(schedule);
        return bus;
      };
      await Promise.all(Array.from({ length: cluster.pick([1, 2, 3]) }, () => cluster.run('shop', shop)));
      const [{ nextAt: first }] = await cluster.buses('shop')[0].schedules.list();
      const start = clock.elapsed();
      await cluster.misbehave(FAULTS_MS);
      const count = Math.floor((clock.elapsed() - start) / 1000);
      const ticks = Array.from({ length: count }, (_, index) => first + 1000 * index);
      // A clock that was set back delays the ticks by as much, so it is put right.
      clock.step(Math.max(0, first + 1000 * count - clock.now()));
      const end = clock.elapsed() + RECOVERY_MS;
      while (clock.elapsed() < end && !ticks.every((tick) => handled().includes(tick))) await cluster.pass(1000);
      return ticks;
    },
    { limitMs: 2 * RECOVERY_MS },
  );
  const times = (tick) => handled().filter((each) => each === tick).length;
  return [
    ...[...new Set([...owed, ...handled()])].flatMap((tick) =>
      times(tick) === 1 ? [] : `${tick} was handled ${times(tick)} times`,
    ),
    ...[...transactionsByTick(cluster)].flatMap(([tick, { size }]) =>
      size === 1 ? [] : `${tick} was sent ${size} times`,
    ),
    ...cluster.logged.flatMap(({ error }) => (error && !EXPECTED.includes(error.code) ? error.stack : [])),
  ];
}

/** Receivers refuse a second message for one tick by its id, so only the wire shows that there was one. */
function transactionsByTick({ brokers }) {
  const found = new Map();
  const note = (tick, transaction) => tick && found.set(tick, new Set(found.get(tick)).add(transaction));
  for (const { destination, message } of brokers.flatMap(({ published }) => published)) {
    if (destination !== 'beats') continue;
    note(message.headers['txwire-tick'], message.headers['txw-transaction']);
    for (const { id, letters } of JSON.parse(message.body)?.slices ?? []) note(letters[0]?.headers['txwire-tick'], id);
  }
  return found;
}
