import assert from 'node:assert/strict';
import { PermanentError } from '@txwire/core';
import { overriding } from './support/process.ts';
import { range, record, SECOND, scenario, sorted } from './support/world.ts';

const failing =
  (isBad, error = () => new Error('card declined')) =>
  (input, tx) => {
    record()(input, tx);
    if ([input].flat().some(isBad)) throw error();
  };

describe('handlers that fail', () => {
  scenario('are retried with backoff, then held with their error until retried', async (world) => {
    const times = [];
    let broken = true;
    const handler = failing(({ attempt }) => times.push([attempt, world.clock.now()]) && broken);
    const { shop, billing } = await world.pair({}, { handler, maxAttempts: 4, backoffMs: 1000 });
    const events = [];
    billing.on('held', ({ reason }) => events.push(reason));
    world.broker.duplicate(1);
    await shop.send('billing', 1, { key: 'k' });
    const [row] = await world.held(billing, 'failed');
    await shop.resend({ destination: 'billing' });
    await world.pass(60 * SECOND);
    assert.deepEqual(
      times.map(([attempt]) => attempt),
      [1, 2, 3, 4],
    );
    for (const index of range(3)) {
      const waitedMs = times[index + 1][1] - times[index][1];
      assert.ok(
        waitedMs >= 750 * 2 ** index && waitedMs <= 1100 * 2 ** index,
        `${waitedMs} ms after attempt ${index + 1}`,
      );
    }
    assert.deepEqual(events, ['retrying', 'retrying', 'retrying', 'failed']);
    assert.deepEqual([row.error, row.attempts, row.key, row.sender], ['card declined', 4, 'k', 'shop']);
    assert.match(world.logged.join(), /held as failed.*card declined/);
    broken = false;
    assert.equal(await billing.held.retry({ key: 'k' }), 1);
    assert.deepEqual(await world.settle(1), [1]);
    assert.deepEqual(await billing.held.list(), []);
  });

  scenario('a PermanentError is held at once, without the credentials in its text', async (world) => {
    const error = () => new PermanentError('refused by https://ann:secret@bank/pay');
    const { shop, billing } = await world.pair({}, { handler: failing(() => true, error) });
    await shop.send('billing', 1);
    const [row] = await world.held(billing, 'failed');
    assert.deepEqual([row.attempts, row.error], [1, 'refused by https://***@bank/pay']);
  });

  scenario('a handler that takes too long is aborted, and nothing it does later commits', async (world) => {
    let late;
    const handler = async (message, tx) => {
      if (message.attempt === 1) {
        await new Promise((resolve) => tx.signal.addEventListener('abort', resolve));
        late = [tx.signal.reason.code, () => tx.send('mail', 1), () => tx.db.append('effects', 'late')];
      } else tx.db.append('effects', message.attempt);
    };
    const { shop } = await world.pair({}, { handler, timeoutMs: SECOND });
    await shop.send('billing', 1);
    assert.deepEqual(await world.settle(1), [2]);
    assert.equal(late[0], 'HANDLER_TIMEOUT');
    for (const act of late.slice(1)) assert.throws(act, { code: 'TRANSACTION_CLOSED' });
  });

  scenario('the timeout is for each call, not for a whole transaction', async (world) => {
    const handler = (message, tx) => world.pass(900).then(() => record()(message, tx));
    const { shop } = await world.pair({}, { handler, timeoutMs: SECOND });
    await shop.transaction((tx) => range(20).map((n) => tx.send('billing', n)));
    assert.deepEqual(await world.settle(20), range(20));
  });

  scenario("one transaction's failure never repeats another's call", async (world) => {
    const calls = [];
    const handler = failing(({ body }) => calls.push(body) && body === 5);
    const { shop } = await world.pair({}, { handler, maxAttempts: 1 });
    await Promise.all(range(50).map((n) => shop.send('billing', n)));
    assert.equal((await world.settle(49)).length, 49);
    assert.deepEqual(sorted(calls), range(50));
  });

  scenario('when a batch fails its members run singly, and only the guilty one spends an attempt', async (world) => {
    const shop = await world.bus('shop');
    await Promise.all(range(20).map((n) => shop.send('billing', n, { key: `k${n % 10}` })));
    await world.pass(SECOND);
    const sizes = [];
    const handler = (messages, tx) => {
      sizes.push(messages.length);
      failing(({ body }) => body === 5)(messages, tx);
    };
    const { billing } = await world.pair({}, { form: 'subscribeBatches', handler, maxAttempts: 1 });
    assert.deepEqual(
      sorted(await world.settle(18)),
      range(20).filter((n) => n % 10 !== 5),
    );
    assert.ok(sizes[0] > 1);
    assert.deepEqual((await billing.held.list()).map(({ reason, attempts }) => [reason, attempts]).sort(), [
      ['failed', 1],
      ['waiting', 0],
    ]);
  });

  scenario('an outage of the store spends no attempts', async (world) => {
    const handler = (message, tx) => world.pass(50).then(() => tx.db.append('effects', message.attempt));
    const { shop, billing } = await world.pair({}, { handler, maxAttempts: 1 });
    await Promise.all(range(100).map((n) => shop.send('billing', n)));
    await world.until(() => world.effects().length > 10);
    world.processOf(billing).onCall = (name) => (name === 'ack' ? undefined : 'fail');
    world.store('billing').crash();
    await world.pass(5 * SECOND);
    assert.equal((await billing.health()).store.ok, false);
    world.processOf(billing).onCall = () => undefined;
    assert.deepEqual(await world.settle(100), new Array(100).fill(1));
  });

  scenario(
    'a message that kills its process is held after a few starts, and its neighbours spend nothing',
    async (world) => {
      const shop = await world.bus('shop');
      await Promise.all(range(40).map((n) => shop.send('billing', n, { ttlMs: 600 * SECOND })));
      let starts = 0;
      let billing;
      const start = async () => {
        const own = await world.bus('billing');
        billing = own;
        const handler = async (message, tx) => {
          await world.pass(message.body === 7 ? 10 : 30);
          if (message.body !== 7) return tx.db.append('effects', message.attempt);
          starts++;
          world.kill(own);
          start();
        };
        await own.subscribe('billing', handler, { maxAttempts: 5 });
      };
      await start();
      assert.deepEqual(await world.settle(39), new Array(39).fill(1));
      const [row] = await world.held(billing, 'failed');
      assert.match(row.error, /process died/);
      assert.ok(starts >= 3 && starts <= 5, `${starts} starts`);
      await world.pass(600 * SECOND);
      await world.held(billing, 'expired');
    },
  );

  scenario('a suspect that has committed leaves no row for the next death to be blamed on', async (world) => {
    const shop = await world.bus('shop');
    await Promise.all(range(4).map((n) => shop.send('billing', n)));
    const unsettled = [];
    let starts = 0;
    const start = async () => {
      const own = await world.bus('billing');
      const [isSuspect, rows] = [++starts > 2, async () => (await own.held.list()).length];
      await own.subscribe('billing', async (message, tx) => {
        if (isSuspect) {
          unsettled.push((await rows()) - (4 - world.effects().length));
          return record()(message, tx);
        }
        await world.pass(100);
        if (world.processOf(own).dead) return;
        world.kill(own);
        start();
      });
    };
    await start();
    await world.settle(4);
    assert.deepEqual(unsettled, [0, 0, 0, 0]);
  });

  for (const replicas of [2, 6]) {
    scenario(
      `${replicas} replicas that lose the store in turn while they run a message have not died of it`,
      async (world) => {
        const shop = await world.bus('shop');
        let cuts = 0;
        for (const _ of range(replicas)) {
          const own = await world.bus('billing');
          const process = world.processOf(own);
          await own.subscribe('billing', async (message, tx) => {
            if (message.attempt === 1) throw new Error('card declined');
            if (cuts++ >= 8) return record()(message, tx);
            process.onCall = (name) => (name === 'ack' ? undefined : 'fail');
            world.clock.after(6 * SECOND, () => {
              process.onCall = () => undefined;
            });
          });
        }
        await shop.send('billing', 1);
        await world.pass(180 * SECOND);
        assert.deepEqual(await (await world.bus('billing')).held.list(), []);
        assert.deepEqual(await world.settle(1), [1]);
      },
    );
  }

  for (const [ending, error] of [
    ['throws', /card declined/],
    ['kills its process', /process died/],
  ]) {
    scenario(`a handler that stalls past its lease and then ${ending} is held in the end`, async (world) => {
      const shop = await world.bus('shop');
      let runs = 0;
      const start = async () => {
        const own = await world.bus('billing');
        const process = world.processOf(own);
        const handler = async () => {
          runs++;
          process.freeze();
          await new Promise((resolve) => world.clock.after(6 * SECOND, resolve));
          process.thaw();
          if (ending === 'throws') throw new Error('card declined');
          await world.pass(6 * SECOND);
          world.kill(own);
          start();
        };
        await own.subscribe('billing', handler, { maxAttempts: 4 });
      };
      await Promise.all([start(), start()]);
      await shop.send('billing', 1);
      await world.pass(300 * SECOND);
      const [row] = await world.held(await world.bus('billing'), 'failed');
      assert.match(row.error, error);
      assert.ok(runs <= 6, `${runs} runs`);
    });
  }

  for (const count of [1, 2]) {
    scenario(`a handler that blocks until its session is ended, on the first of ${count}, is held`, async (world) => {
      const shop = await world.bus('shop');
      let runs = 0;
      for (const _ of range(2)) {
        const own = await world.bus('billing');
        const process = world.processOf(own);
        const handler = async () => {
          runs++;
          process.freeze();
          await new Promise((resolve) => world.clock.after(10 * SECOND, resolve));
          world.clock.after(1, process.thaw);
        };
        await own.subscribe('billing', handler, { maxAttempts: 4, timeoutMs: 5 * SECOND });
      }
      await shop.transaction((tx) => range(count).map((n) => tx.send('billing', n)));
      await world.pass(300 * SECOND);
      const [row] = await world.held(await world.bus('billing'), 'failed');
      assert.match(row.error, /Raise timeoutMs/);
      assert.ok(runs <= 2 * 4, `${runs} runs`);
    });
  }

  scenario('handlers that share a stall which ends their sessions spend no attempt on it', async (world) => {
    let [calls, stall] = [0, undefined];
    const handler = async (message, tx) => {
      if (++calls > 2) return record()(message, tx);
      stall ??= new Promise((resolve) => world.clock.after(8 * SECOND, resolve));
      if (calls === 2) world.processOf(billing).freeze();
      await stall;
      world.clock.after(1, world.processOf(billing).thaw);
    };
    const { shop, billing } = await world.pair({}, { handler, concurrency: 2, maxAttempts: 1, timeoutMs: 5 * SECOND });
    await Promise.all(range(2).map((n) => shop.send('billing', n)));
    assert.deepEqual((await world.settle(2)).toSorted(), range(2));
  });

  scenario('a worker that freezes is taken over, and changes nothing when it wakes', async (world) => {
    const handler = (message, tx) => world.pass(100).then(() => record()(message, tx));
    const { shop, billing } = await world.pair({}, { handler, timeoutMs: 5 * SECOND });
    await shop.send('billing', 1);
    await world.pass(50);
    world.processOf(billing).freeze();
    await (await world.bus('billing')).subscribe('billing', handler);
    await shop.resend({ destination: 'billing' });
    await shop.resend({ destination: 'billing' });
    await world.until(() => world.effects().length === 1);
    world.processOf(billing).thaw();
    assert.deepEqual(await world.settle(1), [1]);
    assert.deepEqual(await billing.held.list(), []);
  });

  scenario('a listener that throws harms nothing', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: failing(({ attempt }) => attempt === 1) });
    billing.on('held', () => Promise.reject(new Error('pager is down')));
    await shop.send('billing', 1);
    assert.deepEqual(await world.settle(1), [1]);
    assert.match(world.logged.join(), /pager is down/);
  });
});

describe('a subscription', () => {
  scenario('shares its first heartbeat with those that start beside it', async (world) => {
    const billing = await world.bus('billing');
    let heartbeats = 0;
    world.processOf(billing).onCall = (name, when, [writes]) => {
      if (name === 'write' && when === 'before' && writes.records?.some((it) => JSON.stringify(it).includes('everyMs')))
        heartbeats++;
    };
    await Promise.all(range(50).map((n) => billing.subscribe(`orders-${n}`, record())));
    assert.ok(heartbeats >= 1 && heartbeats < 25, `${heartbeats} heartbeats`);
  });

  scenario('pauses after its running handlers, and resumes where it was', async (world) => {
    const billing = await world.bus('billing');
    let running = 0;
    let most = 0;
    const handler = async (message, tx) => {
      most = Math.max(most, ++running);
      await world.pass(100);
      running--;
      tx.db.append('effects', [message.body, message.attempt]);
    };
    const subscription = await billing.subscribe('billing', handler, { concurrency: 3 });
    await Promise.all(range(30).map((n) => billing.send('billing', n)));
    await world.pass(250);
    await subscription.pause();
    const before = world.effects().length;
    await world.pass(30 * SECOND);
    assert.deepEqual([running, world.effects().length], [0, before]);
    assert.ok(before < 30);
    await subscription.resume();
    assert.deepEqual(
      (await world.settle(30)).sort((a, b) => a[0] - b[0]),
      range(30).map((n) => [n, 1]),
    );
    assert.equal(most, 3);
  });

  scenario('closes on time even under a stuck handler, whose message goes to another replica', async (world) => {
    const { shop, billing } = await world.pair({}, { handler: () => new Promise(() => {}) });
    await shop.send('billing', 1);
    await world.pass(SECOND);
    const start = world.clock.now();
    await billing.close({ timeoutMs: 2 * SECOND });
    assert.ok(world.clock.now() - start < 3 * SECOND);
    await world.pair({}, { handler: (message, tx) => tx.db.append('effects', message.attempt) });
    assert.deepEqual(await world.settle(1), [1]);
  });
});

describe('a message that the broker refuses', () => {
  async function refusing(world, options = {}) {
    const refused = new Set(['wrong']);
    const broker = {
      system: 'picky',
      open(context) {
        const link = world.broker.open(context);
        const isBad = ({ body }) => [...refused].some((text) => body.includes(text));
        const publish = (destination, messages) =>
          Promise.all(
            messages.map(async (message) =>
              isBad(message)
                ? { outcome: 'refused', error: new Error('not allowed') }
                : (await link.publish(destination, [message]))[0],
            ),
          );
        return overriding(link, { publish });
      },
    };
    const { shop, billing } = await world.pair({ ...options, broker });
    await Promise.all([
      shop.send('billing', ['wrong'], { key: 'k' }),
      shop.send('billing', ['next'], { key: 'k' }),
      ...range(10).map((n) => shop.send('billing', n)),
    ]);
    assert.deepEqual(sorted(await world.settle(10)), range(10));
    const [row] = await world.held(shop, 'unsendable');
    assert.match(row.error, /not allowed/);
    assert.deepEqual((await shop.held.get(row.id)).parts[0].body, ['wrong']);
    return { shop, billing, row, refused };
  }

  for (const exclusive of [false, true]) {
    const options = { destinations: { billing: { exclusive } } };
    const where = exclusive ? ', on an exclusive destination' : '';

    scenario(`is held, holds up no other key, and can be retried${where}`, async (world) => {
      const { shop, row, refused } = await refusing(world, options);
      refused.clear();
      await shop.held.retry(row.id);
      assert.deepEqual((await world.settle(12)).slice(10), [['wrong'], ['next']]);
      assert.deepEqual(await shop.held.list(), []);
    });

    scenario(`releases every key when many are discarded, some after others of their key${where}`, async (world) => {
      const { shop } = await refusing(world, options);
      for (const round of range(2)) {
        for (const n of range(60)) await shop.send('billing', ['wrong'], { key: `k${n}` });
        await world.held(shop, 'unsendable', round === 0 ? 61 : 60);
        await shop.held.discard({ reason: 'unsendable' });
        await world.pass(5 * SECOND);
      }
      for (const n of range(60).reverse()) await shop.send('billing', 100 + n, { key: `k${n}` });
      assert.deepEqual(sorted((await world.settle(71)).filter((body) => body >= 100)), range(60, 100));
    });

    scenario(`releases its key at the receiver when the sender discards it${where}`, async (world) => {
      const { shop, billing, row, refused } = await refusing(world, options);
      await shop.held.discard(row.id);
      await world.pass(SECOND);
      refused.clear();
      await shop.resend({ destination: 'billing' });
      assert.deepEqual((await world.settle(11)).slice(10), [['next']]);
      assert.deepEqual([await shop.held.list(), await billing.held.list(), (await billing.stats()).gaps], [[], [], []]);
    });
  }
});
