import assert from 'node:assert/strict';
import { simulateSagas } from '../../core/test/simulation/sagas.ts';
import { overriding } from '../../core/test/support/process.ts';
import { range } from '../../core/test/support/world.ts';

const SEEDS = range(10, 1);

describe('the simulation of sagas', () => {
  it(`finds no anomaly in ${SEEDS.length} seeds`, async () => {
    for (const seed of SEEDS) {
      const { anomalies } = await simulateSagas(seed);
      assert.deepEqual(anomalies, [], `Replay it with: pnpm simulate --sagas --from ${seed} --seeds 1 --log`);
    }
  });

  it('catches a store that commits a step over another', async () => {
    const unchecked = (write) => (write.namespace === 'extensions' ? { ...write, expect: undefined } : write);
    const careless = (real) =>
      overriding(real, { commit: (writes) => real.commit({ ...writes, records: writes.records?.map(unchecked) }) });
    const store = (real) => ({
      async open(context) {
        const open = await real.open(context);
        return overriding(open, { session: () => open.session().then(careless) });
      },
    });
    for (const seed of SEEDS) {
      const { anomalies } = await simulateSagas(seed, { store, recoveryMs: 20_000 });
      if (anomalies.some(({ kind }) => kind === 'lost-update')) return;
    }
    assert.fail('No seed showed it.');
  });
});
