import assert from 'node:assert/strict';
import { simulate } from './simulation/simulate.ts';
import { overriding, withoutSignals } from './support/process.ts';
import { range } from './support/world.ts';

const SEEDS = 200;

describe('the simulation', () => {
  for (const from of range(SEEDS / 20).map((block) => 20 * block + 1)) {
    it(`finds no anomaly in seeds ${from} to ${from + 19}`, async () => {
      for (const seed of range(20, from)) {
        assert.deepEqual(
          (await simulate(seed)).anomalies,
          [],
          `Replay it with: pnpm simulate --from ${seed} --seeds 1 --log`,
        );
      }
    });
  }

  it('finishes responses that a dead caller left held', async () => {
    assert.deepEqual((await simulate(6947)).anomalies, []);
  });

  it('makes no cycle of a transaction that was staged long before its commit', async () => {
    assert.deepEqual((await simulate(2951)).anomalies, []);
  });

  it('announces a stream that was unconfirmed when the clock was set back', async () => {
    assert.deepEqual((await simulate(2302)).anomalies, []);
  });

  for (const [what, seeds] of [
    ['decides about a type whose sender has left the routed path', [2540, 6968, 8288]],
    ['repairs, and filters, what a replica that had left that path did not split by type', [5116, 2448, 2932]],
    ['lets replicas race to adopt the dispatches of a dropped path', [5657, 5697]],
  ]) {
    it(what, async () => {
      for (const seed of seeds) assert.deepEqual((await simulate(seed)).anomalies, []);
    });
  }

  it('replays a seed exactly', async () => {
    const fingerprints = async () => Promise.all(range(6, 1).map(async (seed) => (await simulate(seed)).fingerprint));
    const first = await fingerprints();
    assert.deepEqual(await fingerprints(), first);
    assert.equal(new Set(first).size, first.length);
  });
});

/** Wraps a store so that `begin` gets `change(options, begin)`. */
const onBegin = (change) => (store) => ({
  async open(context) {
    const open = await store.open(context);
    const session = async () => {
      const real = await open.session();
      return overriding(real, {
        begin: (options) => (options.claim ? change(options, real.begin) : real.begin(options)),
      });
    };
    return overriding(open, { session });
  },
});

const onLink = (overrides) => (broker) => ({
  system: broker.system,
  open(context) {
    const link = broker.open(context);
    return overriding(link, overrides(link));
  },
});

const amended = (change) => (begun) => (begun === 'busy' ? begun : { ...begun, ...change });

describe('the simulation, with one mechanism broken', () => {
  const ackFirst = (link) => ({
    consume: (options) =>
      link.consume({
        ...options,
        onDelivery(delivery) {
          delivery.ack();
          options.onDelivery({ ...delivery, ack() {} });
        },
      }),
  });
  // Every part that travels ahead is made to look like a whole, committed transaction.
  const commitEarly = (link) => ({
    publish: (destination, messages) =>
      link.publish(
        destination,
        messages.map((message) => ({
          ...message,
          body: Buffer.from(String(message.body).replace('"from":1,', '').replace('"uncommitted":true', '"count":1')),
        })),
      ),
  });
  const breakages = [
    [
      'acknowledging before the commit',
      ['lost'],
      { broker: (broker) => onLink(ackFirst)(withoutSignals(broker)), lossless: true },
    ],
    [
      'skipping the claim',
      ['duplicated'],
      { store: onBegin((options, begin) => begin(options).then(amended({ existing: [], taken: [] }))) },
    ],
    [
      'ignoring the predecessor',
      ['reordered', 'skipped'],
      { store: onBegin((options, begin) => begin(options).then(amended({ found: options.claim.probes }))) },
    ],
    ['releasing before the commit', ['aborted-visible', 'released-early'], { broker: onLink(commitEarly) }],
  ];

  for (const [what, kinds, sabotage] of breakages) {
    it(`catches ${what}`, async () => {
      for (const seed of range(SEEDS, 1)) {
        const { anomalies } = await simulate(seed, { ...sabotage, recoveryMs: 40_000 });
        if (anomalies.some(({ kind }) => kinds.includes(kind))) {
          const control = await simulate(seed, { lossless: sabotage.lossless });
          assert.deepEqual(control.anomalies, [], 'the same seed is clean with nothing broken');
          return;
        }
      }
      assert.fail('No seed showed it.');
    });
  }
});
