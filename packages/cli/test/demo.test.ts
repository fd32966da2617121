import assert from 'node:assert/strict';
import { testbed } from '@txwire/testing';
import { killAll, run, SLOW_MS } from './support.ts';

/** Node options under which these packages are not installed. */
function without(...packages) {
  const url = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const hook = `export const resolve = (name, context, next) =>
    next(${JSON.stringify(packages)}.includes(name) ? 'not-installed' : name, context);`;
  return { node: ['--import', url(`import { register } from 'node:module'; register(${JSON.stringify(url(hook))});`)] };
}

function assertOutcomes({ code, stdout, stderr }, expected) {
  assert.equal(code, 0, stdout + stderr);
  const outcomes = JSON.parse(stdout);
  const harms = ({ lost, doubled, torn, reordered }) => [lost, doubled, torn, reordered];
  assert.deepEqual([outcomes.store, outcomes.broker], expected);
  assert.deepEqual(outcomes.with.faults, { duplicate: 20, reorder: 20, 'shop crash': 4, 'billing crash': 4 });
  assert.deepEqual(outcomes.without.faults, outcomes.with.faults);
  assert.deepEqual(harms(outcomes.with), [0, 0, 0, 0]);
  assert.deepEqual(harms(outcomes.without), [8, 24, 4, 20]);
}

describe('txwire demo', function () {
  this.timeout(SLOW_MS);
  afterEach(killAll);

  it('shows the same faults without txwire and with it, whatever the environment names', async () => {
    const env = { TXWIRE_STORE: 'not-a-store', TXWIRE_BROKER: 'not-a-broker' };
    const { code, stdout, stderr } = await run(['demo'], { env, ...without('testcontainers', '@txwire/testing') });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /on SQLite and the in-memory broker/);
    assert.match(stdout, /Lines never billed +8 +0\n +Lines billed twice +24 +0\n/);
  });

  for (const [missing, args, line] of [
    ['better-sqlite3', [], '@txwire/store-sqlite better-sqlite3'],
    ['@txwire/adapter-nats', ['--broker', 'nats://127.0.0.1:1'], '@txwire/adapter-nats nats'],
  ]) {
    it(`gives the install line where ${missing} is missing`, async () => {
      const { code, stderr } = await run(['demo', ...args], without(missing));
      assert.deepEqual([code, stderr], [2, `txwire: A package is not installed. Add it with: npm install ${line}\n`]);
    });
  }

  for (const [broker, store] of [
    ['nats', 'postgres'],
    ['redis', 'redis'],
    ['redis', 'mysql'],
  ]) {
    it(`runs on ${broker} with a ${store} store`, async () => {
      await using bed = await testbed({ broker, store, shared: true });
      const args = ['demo', '--json', '--broker', bed.brokerUrl, '--store', await bed.storeUrl('demo')];
      assertOutcomes(await run(args, { node: [] }), [store, broker]);
    });
  }
});
