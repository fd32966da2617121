import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { saga } from '@txwire/sagas';
import { tcpProxy, testbed, until } from '@txwire/testing';
import { killAll, QUICK, run, SLOW_MS, start } from './support.ts';

describe('the command, in an incident', function () {
  this.timeout(SLOW_MS);
  let bed, shop, billing, env;
  const txwire = (...args) => run(args, { env });
  const json = async (...args) => JSON.parse((await txwire(...args, '--json')).stdout);
  const held = async () => (await billing.stats()).destinations.billing.held;

  async function begin(store) {
    bed = await testbed({ broker: 'memory', store });
    [shop, billing] = [await bed.bus('shop', QUICK), await bed.bus('billing', QUICK)];
    env = { TXWIRE_NAME: 'billing', TXWIRE_STORE: await bed.storeUrl('billing') };
  }
  afterEach(async () => {
    killAll();
    await bed.close();
  });

  for (const store of ['postgres', 'sqlite']) {
    it(`clears 500 failures of a bad deploy on ${store}, in each key's order`, async () => {
      await begin(store);
      let broken = true;
      const handled = [];
      await billing.subscribe('billing', function charge({ body: { n, currency, test }, key }) {
        if (test) throw new PermanentError(`Test card ${n} is refused`);
        if (currency === 'EURO') throw new PermanentError('Unknown currency');
        if (broken)
          throw new PermanentError(`No rate for invoice ${n}`, { cause: new RangeError('The table is empty') });
        handled.push(`${key} ${n}`);
      });
      const bodyOf = (n) => ({ n, currency: n === 0 ? 'EURO' : 'EUR', ...(n >= 480 && { test: 'Sandbox' }) });
      await Promise.all(Array.from({ length: 500 }, (_, n) => shop.send('billing', bodyOf(n), { key: `c-${n}` })));
      for (const key of ['c-0', 'c-1']) await shop.send('billing', { n: 500 }, { key });
      await until(async () => (await held()).failed === 500 && (await held()).waiting === 2, {
        timeoutMs: SLOW_MS / 2,
      });

      const [deploy, cards, typo] = await json('held', 'groups');
      assert.deepEqual(
        [deploy, cards, typo].map(({ transactions }) => transactions),
        [479, 20, 1],
      );
      const [shown, blocked, found, again] = await Promise.all([
        txwire('held', 'show', deploy.sample),
        txwire('held', 'blocked', '--limit', '1'),
        txwire('held', 'list', '--search', 'euro'),
        txwire('held', 'retry', cards.sample),
      ]);
      assert.match(
        shown.stdout,
        /PermanentError.*No rate.*\n +at .*charge.*Caused by RangeError: The table is empty.*FAILED AT/s,
      );
      assert.match(blocked.stdout + blocked.stderr, /c-[01] +billing +shop +1 .*failed.*--offset 1/s);
      assert.match(found.stdout, /^ID .*\n\S+ +billing +c-0 .*\{"n":0,"currency":"EURO"\}\n$/);
      assert.deepEqual([again.code, again.stdout.split('\n').at(-2)], [1, '1 transaction failed again.']);

      broken = false;
      const retried = await txwire('held', 'retry', '--cause', deploy.cause);
      assert.match(retried.stderr, /^Retrying 479 transactions/);
      assert.deepEqual([retried.code, retried.stdout], [0, '479 transactions ran and committed.\n']);
      const discarded = await txwire('held', 'discard', '--search', 'SANDBOX', '--yes');
      assert.deepEqual([discarded.code, discarded.stdout], [0, 'Discarded 20 transactions.\n']);
      const { stdout: body } = await txwire('held', 'show', typo.sample, '--raw');
      const edited = await run(['held', 'edit', typo.sample], { env, input: `${body.replace('EURO', 'EUR')}\n` });
      assert.deepEqual([edited.code, edited.stdout], [0, '1 transaction ran and committed.\n']);

      await until(() => handled.length === 482);
      assert.deepEqual(
        handled.filter((each) => each.startsWith('c-0 ')),
        ['c-0 0', 'c-0 500'],
      );
      await until(async () => (await billing.held.list()).length === 0);
      assert.match((await txwire('status')).stdout, /Nothing needs an operator/);
    });
  }

  it('says that nobody runs a subscription, and that the store has gone in the middle of a retry', async () => {
    await begin('postgres');
    const subscription = await billing.subscribe('billing', () => Promise.reject(new PermanentError('No')));
    await shop.send('billing', 1);
    await until(async () => (await held()).failed === 1);
    await subscription.close();
    await until(async () => (await billing.replicas()).subscriptions[0].replicas === 0);
    const [status, mistyped] = await Promise.all([txwire('status'), txwire('status', '--name', 'biling')]);
    assert.match(status.stdout, /Nobody is running the subscription to billing/);
    assert.match(mistyped.stderr, /no trace of the name "biling".*It knows "billing"/);
    await txwire('forget', 'billing', '--yes');
    assert.deepEqual((await billing.replicas()).subscriptions, []);

    const proxy = await tcpProxy(env.TXWIRE_STORE);
    const retry = start(['held', 'retry', '--reason', 'failed', '--wait-ms', `${SLOW_MS}`, '--store', proxy.url], {
      env,
    });
    await until(async () => (await held()).retrying === 1, { timeoutMs: SLOW_MS / 2 });
    await proxy.close();
    const { code, stdout, stderr } = await retry.ended;
    assert.match(stderr, /Check --store/);
    assert.deepEqual([code, stdout], [3, '']);
  });

  it('shows delayed messages, schedules, sagas and replicas with no definitions, and erases a key', async () => {
    await begin('sqlite');
    await saga(billing, {
      name: 'order',
      destination: 'orders',
      correlate: ({ body }) => body.order,
      startedBy: ['placed'],
      initial: () => ({}),
      on: {
        placed(it, { body }) {
          it.state.name = body.name;
          it.setTimeout('unpaid', { afterMs: 3_600_000 });
        },
      },
      timeouts: { unpaid() {} },
    });
    await billing.schedules.put({ name: 'report', cron: '@yearly', destination: 'reports', body: {} });
    await billing.send('orders', { order: 7, name: 'Ann' }, { type: 'placed', key: 'ann' });
    await billing.send('orders', { name: 'Ann' }, { key: 'ann', id: 'reminder', delayMs: 3_600_000 });
    await until(async () => (await billing.delayed.list()).length === 2);
    const looks = [
      ['delayed'],
      ['schedules'],
      ['sagas', 'list', 'order', '--waiting'],
      ['sagas', 'show', 'order', '7'],
      ['replicas'],
    ];
    const [delayed, schedules, waiting, shown, replicas] = await Promise.all(
      looks.map(async (args) => (await txwire(...args)).stdout),
    );
    assert.match(delayed, /reminder +orders +\S+Z +ann/);
    assert.match(schedules, /report +@yearly +UTC +\d{4}-01-01/);
    assert.match(waiting, /7 +running +\d+ s +timeout "unpaid" at \S+ +\{"name":"Ann"\}/);
    assert.match(shown, /It waits for timeout "unpaid".*"name": "Ann"/s);
    assert.match(replicas, new RegExp(`billing +\\S+ +${process.pid} +alive .*orders`));

    const erase = (...args) => txwire('erase', 'orders', '--key', 'ann', ...args);
    assert.deepEqual(
      (await Promise.all([erase(), erase('--yes', '--name', 'biling')])).map(({ code }) => code),
      [2, 2],
    );
    assert.equal((await txwire('erase', 'ordres', '--key', 'ann', '--yes')).code, 4);
    assert.equal((await erase('--yes')).code, 0);
    const [left, instance] = await Promise.all([json('delayed'), json('sagas', 'show', 'order', '7')]);
    assert.deepEqual([left, instance.status, instance.state], [[], 'completed', undefined]);
  });
});
