import { createHash } from 'node:crypto';
import { bridge, txwire } from '@txwire/core';
import { checkHistory, memoryStore } from '@txwire/testing';
import { Cluster, MAX_SKEW_MS } from './cluster.ts';
import { Workload } from './workload.ts';

const FAULTS_MS = 5000;
const RECOVERY_MS = 900_000;
/** How long a dead path stays among the receivers' brokers. */
const REPAIR_MS = 60_000;
/** What the cluster's faults cause. Any other error in the log is a fault of txwire's. */
const EXPECTED = ['STORE_UNAVAILABLE', 'COMMIT_UNKNOWN', 'BROKER_UNAVAILABLE', 'CLOSED'];

/** Triggers load their libraries when first used. That is real I/O, which virtual time would not wait for. */
const triggersLoaded = txwire({ name: 'warm', store: memoryStore() }).then((bus) =>
  bus.triggers
    .put({ name: 'warm', destination: 'warm', rules: [{ when: 'true', run: { module: 'warm' } }] })
    .finally(() => bus.close()),
);

/**
 * Runs every feature of the real core under the faults that a seed chooses, stops the faults, and requires all work to
 * finish. `sabotage` wraps each process's store and broker, to show that a broken mechanism is caught; with its
 * `lossless`, brokers lose nothing.
 */
export async function simulate(seed, sabotage) {
  await triggersLoaded;
  const cluster = new Cluster(seed, sabotage);
  const { clock } = cluster;
  const workload = new Workload(cluster);
  const stuck = await clock.run(
    async () => {
      await startServices(cluster, workload);
      // By the seed and not by a draw, so that the seeds which tests name stay as they are.
      const movable = cluster.servers.length > 1 && !['relayed', 'plain'].some(workload.uses);
      if (movable && seed % 4 < 2) return migrate(cluster, workload, { oldDies: seed % 4 === 1 });
      await Promise.all([cluster.misbehave(FAULTS_MS), workload.run(FAULTS_MS)]);
      return recover(cluster, workload);
    },
    { limitMs: 2 * RECOVERY_MS },
  );
  const history = workload.history(stuck);
  const anomalies = [...checkHistory(history), ...surprises(cluster)];
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([history, clock.elapsed(), clock.random()]))
    .digest('hex');
  return { anomalies, history, fingerprint, faults: cluster.faults, cluster };
}

/** Moves from the first path to the second, under faults and traffic. The first drains, or else dies with what it has. */
async function migrate(cluster, workload, { oldDies }) {
  await cluster.deploy({ sendVia: ['path0'] });
  for (const sendVia of [['path0', 'path1'], ['path1']])
    await Promise.all([cluster.misbehave(FAULTS_MS / 2), workload.run(FAULTS_MS / 2), cluster.deploy({ sendVia })]);
  if (oldDies) {
    cluster.brokers[0].cut();
    await cluster.pass(REPAIR_MS);
  } else {
    const stuck = await recover(cluster, workload);
    if (stuck.length > 0) return stuck;
  }
  await Promise.all([workload.run(FAULTS_MS / 2), cluster.deploy({ dropped: 'path0' })]);
  return recover(cluster, workload);
}

export function surprises({ logged }) {
  return logged
    .filter(({ error }) => error && !EXPECTED.includes(error.code))
    .map(({ name, error }) => ({ kind: 'error', subject: name, detail: error.stack }));
}

async function startServices(cluster, workload) {
  const { pick } = cluster;
  const { forgetful } = workload;
  const exclusive = { exclusive: true };
  const settings = {
    destinations: {
      orders: { exclusive: forgetful },
      charge: { exclusive: forgetful },
      pay: exclusive,
      ledger: exclusive,
      relayed: { ...exclusive, sendVia: ['path0'] },
      ruled: exclusive,
      far: exclusive,
    },
    retention: forgetful ? { sentMs: 4000 } : {},
    timing: { stagedMs: 20_000, tornMs: 20_000 },
  };
  const open = (process) => {
    const { sendVia } = cluster;
    const moved = workload.destinations.map((name) => [name, { sendVia, ...settings.destinations[name] }]);
    const destinations = sendVia ? Object.fromEntries(moved) : settings.destinations;
    return txwire({ ...process, ...settings, destinations });
  };
  const options = () => ({
    maxAttempts: Number.POSITIVE_INFINITY,
    backoffMs: 50,
    timeoutMs: 2000,
    concurrency: pick([1, 4]),
  });
  const subscribe = (bus, destination, group) => {
    const form = pick(['subscribe', 'subscribeTransactions', 'subscribeBatches']);
    return bus[form](destination, workload.handler(`${destination} ${group ?? 'own'}`, bus), { ...options(), group });
  };
  const replicas = (name, start) =>
    Promise.all(Array.from({ length: pick([1, 1, 2, 3]) }, () => cluster.run(name, start)));

  const { uses } = workload;
  // One replica is still on the release before a type was added.
  const outdated = new Map();
  const subscribeToEvents = (bus, slot) => {
    if (!outdated.has(slot)) outdated.set(slot, outdated.size === 1);
    if (!outdated.get(slot)) return subscribe(bus, 'events');
    return bus.subscribe('events', { 'order.created': workload.handler('events own', bus) }, options());
  };
  if (['orders', 'events', 'ledger', 'relayed', 'charge', 'pay'].some(uses)) {
    await replicas('billing', async (process, slot) => {
      const bus = await open(process);
      for (const destination of ['orders', 'ledger'].filter(uses)) await subscribe(bus, destination);
      if (uses('events')) await subscribeToEvents(bus, slot);
      if (uses('relayed')) await subscribe(bus, 'far');
      if (uses('charge')) await bus.serve('charge', workload.charge, options());
      if (uses('pay')) await bus.serve('pay', workload.provider, options());
      return bus;
    });
  }
  const audit = async (process) => {
    const bus = await open(process);
    if (uses('orders') && !forgetful) await subscribe(bus, 'orders', 'audit');
    if (uses('events')) await subscribe(bus, 'events', 'audit');
    if (!uses('ruled')) return bus;
    await bus.triggers.put({ name: 'count', destination: 'ruled', mode: workload.triggerMode, rules: workload.rules });
    await bus.triggers.start({ modules: { note: workload.fire }, ...workload.triggerOptions });
    await subscribe(bus, 'ruled');
    return bus;
  };
  if (uses('ruled') || uses('events')) await replicas('audit', audit);
  else if (uses('orders') && !forgetful) await cluster.run('audit', audit);
  if (uses('relayed')) {
    await replicas('bridge', ({ brokers: { path0 }, ...process }) =>
      bridge({
        ...process,
        timing: settings.timing,
        from: { broker: path0, destination: 'relayed' },
        to: { broker: path0, destination: 'far', exclusive: true },
      }),
    );
  }
  await workload.watchPlainQueue();
  // A stream that seems to have opened before a subscription owes it no history.
  await cluster.pass(2 * MAX_SKEW_MS);
  if (cluster.stepsClock) cluster.clock.step(10 * 3_600_000);
  for (const sender of workload.senders) await replicas(sender, open);
  if (uses('events')) await workload.sendEachType();
}

/** Does what an operator would, and decides about failed transactions. It resends nothing. */
async function recover(cluster, workload) {
  const { clock } = cluster;
  let unfinished = [];
  const { recoveryMs = RECOVERY_MS } = cluster.sabotage;
  for (const end = clock.elapsed() + recoveryMs; clock.elapsed() < end; ) {
    await cluster.pass(2000);
    if (cluster.slots.some(({ bus }) => !bus)) continue;
    unfinished = [];
    for (const name of new Set(cluster.slots.map((slot) => slot.name))) {
      const [bus] = cluster.buses(name);
      for (const row of await bus.held.list({ limit: 1000 })) {
        if (row.reason === 'failed' && row.error === 'refused') await bus.held.discard(row.id);
        else if (row.reason === 'failed') await bus.held.retry(row.id);
        if (row.reason !== 'expired') unfinished.push(`${name} holds ${JSON.stringify(row)}`);
      }
    }
    await workload.repeatRequests();
    if (unfinished.length > 0 || !workload.complete()) continue;
    for (const name of new Set(cluster.slots.map((slot) => slot.name)))
      unfinished.push(...leftovers(await cluster.buses(name)[0].stats(), cluster.dropped));
    if (unfinished.length === 0) break;
  }
  return unfinished;
}

/** A path that was dropped keeps its backlog for the retention time, in case it comes back. */
export function leftovers({ name, destinations, gaps }, dropped) {
  const amounts = Object.entries(destinations).flatMap(
    ([destination, { outbox, delayed, discarding, staged, paths }]) =>
      Object.entries({
        outbox,
        delayed,
        discarding,
        staged: staged.transactions,
        backlog: Math.max(0, ...Object.entries(paths).map(([path, { backlog }]) => (path === dropped ? 0 : backlog))),
      })
        .filter(([, amount]) => amount > 0)
        .map(([what, amount]) => `${name} has ${what} ${amount} for ${destination}`),
  );
  return [...amounts, ...gaps.map((gap) => `${name} has the gap ${JSON.stringify(gap)}`)];
}
