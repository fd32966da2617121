import { PermanentError, txwire } from '@txwire/core';
import { inspectSagas, saga } from '@txwire/sagas';
import { Cluster, MAX_SKEW_MS } from './cluster.ts';
import { leftovers, surprises } from './simulate.ts';

const FAULTS_MS = 5000;
const RECOVERY_MS = 600_000;
const PATIENT = { maxAttempts: Number.POSITIVE_INFINITY, backoffMs: 50, timeoutMs: 2000 };

/** Runs orders through a saga under the faults that a seed chooses. `sabotage` is as for `simulate`. */
export async function simulateSagas(seed, sabotage) {
  const cluster = new Cluster(seed, sabotage);
  // A timeout is stored as a time of day, and so follows the clock.
  cluster.stepsClock = false;
  const orders = new Orders(cluster);
  const stuck = await cluster.clock.run(
    async () => {
      await orders.startServices();
      await Promise.all([cluster.misbehave(FAULTS_MS), orders.run(FAULTS_MS)]);
      return orders.recover();
    },
    { limitMs: 2 * RECOVERY_MS },
  );
  const anomalies = [
    ...stuck.map((detail) => ({ kind: 'stuck', subject: 'sagas', detail })),
    ...orders.check(),
    ...surprises(cluster),
  ];
  const history = { transactions: [{ messages: orders.list('shop', 'sent') }] };
  return { anomalies, history, faults: cluster.faults, cluster };
}

class Orders {
  #count = 0;

  constructor(cluster) {
    this.cluster = cluster;
  }

  list(store, name) {
    return this.cluster.store(store).committed(name);
  }

  async startServices() {
    const { cluster } = this;
    const exclusive = { exclusive: cluster.chance(0.5) };
    const destinations = { orders: exclusive, charges: exclusive, 'billing.saga.order': exclusive };
    const replicas = (name, start) =>
      Promise.all(
        Array.from({ length: cluster.pick([1, 2, 3]) }, () =>
          cluster.run(name, async (process) => {
            const bus = await txwire({ ...process, destinations });
            await start(bus);
            return bus;
          }),
        ),
      );
    await replicas('billing', (bus) =>
      saga(bus, this.#definition(), { ...PATIENT, concurrency: cluster.pick([1, 4]) }),
    );
    await replicas('bank', (bus) => bus.serve('charges', this.#charge, PATIENT));
    await cluster.pass(2 * MAX_SKEW_MS);
    await replicas('shop', () => {});
  }

  /** Each order's messages leave in any order, and close together, so that they race with each other and with its timeout. */
  async run(durationMs) {
    const { pick, chance, below, pass, clock } = this.cluster;
    const sending = [];
    for (const end = clock.elapsed() + durationMs; clock.elapsed() < end; await pass(pick([0, 200, 900]))) {
      const order = `o${++this.#count}`;
      for (const type of ['placed', 'placed', 'item', 'item', 'card'].filter(() => chance(0.85))) {
        const body = { order, id: `m${++this.#count}`, refused: chance(0.08), declined: chance(0.2) };
        sending.push(pass(pick([0, 0, below(1500)])).then(() => this.#send(type, body)));
      }
    }
  }

  async #send(type, body) {
    const { pick } = this.cluster;
    await pick(this.cluster.buses('shop'))
      ?.transaction((tx) => {
        tx.db.append('sent', { type, ...body });
        tx.send('orders', body, { type, key: pick([undefined, body.order]) });
      })
      .catch(() => undefined);
  }

  #charge = async ({ body }, tx) => {
    await this.#stumble();
    if (body.declined) throw new PermanentError('declined');
    tx.db.append('charges', body.order);
  };

  #definition() {
    const { pick } = this.cluster;
    /** Every step notes its number, from the state, and what it did. */
    const step =
      (act) =>
      async (it, ...rest) => {
        const [tx, input] = rest.toReversed();
        const { id: message, refused } = (input?.message ?? input)?.body ?? {};
        await this.#stumble();
        if (refused && !input.error && !it.completed) throw new PermanentError('refused');
        tx.db.append('steps', { order: it.id, number: ++it.state.steps, message, did: act(it, input) });
      };
    const end = (it, how) => {
      it.complete();
      return how;
    };
    return {
      name: 'order',
      destination: 'orders',
      correlate: ({ body }) => body.order,
      startedBy: ['placed'],
      initial: () => ({ steps: 0, patient: pick([true, false]) }),
      on: {
        placed: step((it) => {
          if (it.isNew) it.setTimeout('unpaid', { afterMs: pick([0, 300, 1500, 8000]) });
        }),
        item: step(() => undefined),
        card: step((it, { body }) => {
          it.request('charged', 'charges', body, { id: it.id });
          if (!it.state.patient) return undefined;
          it.clearTimeout('unpaid');
          return 'cleared';
        }),
      },
      timeouts: { unpaid: step((it) => end(it, 'timed out')) },
      outcomes: {
        charged: step((it, { ok }) => (it.completed ? ok && 'refunded' : end(it, ok ? 'shipped' : 'declined'))),
      },
      onFailure: step((it) => end(it, 'failed')),
      onLate: step(() => undefined),
    };
  }

  async #stumble() {
    const { cluster } = this;
    if (cluster.chance(0.5)) await cluster.pass(cluster.hostile ? cluster.pick([1, 30, 300, 2500]) : 5);
    if (cluster.hostile && cluster.chance(0.1)) throw new Error('It stumbled.');
  }

  /** The messages of the orders that were placed. Any other waits for a start that never comes. */
  #owed() {
    const sent = this.list('shop', 'sent');
    const placed = new Set(sent.filter(({ type }) => type === 'placed').map(({ order }) => order));
    return sent.filter(({ order }) => placed.has(order));
  }

  async recover() {
    const { cluster } = this;
    const { recoveryMs = RECOVERY_MS } = cluster.sabotage;
    let unfinished = [];
    for (const end = cluster.clock.elapsed() + recoveryMs; cluster.clock.elapsed() < end; ) {
      await cluster.pass(2000);
      if (cluster.slots.some(({ bus }) => !bus)) continue;
      const [billing] = cluster.buses('billing');
      const waiting = await inspectSagas(billing).list('order', { waitedMs: 0, limit: 1000 });
      const unstarted = waiting.filter(({ status }) => status === 'unstarted');
      const handled = new Set(this.list('billing', 'steps').map(({ message }) => message));
      const held = await billing.held.list({ limit: 1000 });
      // A compensation that stumbles leaves its message to an operator.
      for (const { id, reason } of held) if (reason === 'failed') await billing.held.retry(id);
      unfinished = [
        ...held.map((row) => `billing holds ${JSON.stringify(row)}`),
        ...waiting.filter((each) => !unstarted.includes(each)).map((each) => `${JSON.stringify(each)} waits`),
        ...this.#owed().flatMap(({ id }) => (handled.has(id) ? [] : `${id} has had no step`)),
        // Each unstarted instance has one delayed message, and no other is left.
        ...leftovers(await billing.stats()).filter((left) => !left.includes(`delayed ${unstarted.length} `)),
      ];
      if (unfinished.length === 0) break;
    }
    return unfinished;
  }

  *check() {
    const owed = this.#owed();
    const all = this.list('billing', 'steps');
    for (const order of new Set([...owed, ...all].map(({ order }) => order))) {
      const steps = all.filter((step) => step.order === order);
      const count = (...deeds) => steps.filter(({ did }) => deeds.includes(did)).length;
      const charges = this.list('bank', 'charges').filter((each) => each === order).length;
      const ids = (list) => String(list.filter(Boolean).sort());
      const rules = {
        'lost-update': steps.every(({ number }, index) => number === index + 1),
        'not-once':
          ids(steps.map(({ message }) => message)) === ids(owed.map((sent) => sent.order === order && sent.id)),
        'not-one-end': count('shipped', 'declined', 'timed out', 'failed') === 1,
        'cleared-timeout': count('cleared') === 0 || count('timed out') === 0,
        money: charges <= 1 && charges === count('shipped', 'refunded'),
      };
      for (const [kind, kept] of Object.entries(rules))
        if (!kept) yield { kind, subject: order, detail: JSON.stringify({ steps, charges }) };
    }
  }
}
