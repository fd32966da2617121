import assert from 'node:assert/strict';
import { containing, range, SECOND, scenario } from './support/world.ts';

const whole = {
  form: 'subscribeTransactions',
  handler: (messages, tx) =>
    tx.db.append(
      'effects',
      messages.map(({ body }) => body),
    ),
};

async function replicas(world, count, options) {
  const buses = [];
  for (const _ of range(count)) buses.push((await world.pair(options, whole)).billing);
  return buses;
}

describe('transaction boundaries', () => {
  scenario(
    'three parts, two replicas, the middle late and doubled: nothing early, then one whole delivery',
    async (world) => {
      world.signals = false;
      const [billing] = await replicas(world, 2);
      const shop = await world.bus('shop');
      world.broker.drop(containing('middle'), { times: 1 });
      await shop.transaction((tx) => ['first', 'middle', 'last'].map((body) => tx.send('billing', body)));
      await world.held(billing, 'incomplete');
      await world.pass(30 * SECOND);
      assert.deepEqual(world.effects(), []);
      const middle = world.broker.published[1].message;
      await world.publish('billing', middle, middle);
      assert.deepEqual(await world.settle(1), [['first', 'middle', 'last']]);
      assert.deepEqual(await billing.held.list(), []);
    },
  );

  scenario('interleaved senders and transactions far larger than the prefetch stay whole', async (world) => {
    await replicas(world, 3);
    world.broker.reorder(0.2);
    const sent = range(3).map((sender) => range(2500, 10_000 * sender));
    await Promise.all(
      sent.map(async (bodies, index) =>
        (await world.bus(`shop${index}`)).transaction((tx) => bodies.map((body) => tx.send('billing', body))),
      ),
    );
    assert.deepEqual(
      (await world.settle(3)).sort((a, b) => a[0] - b[0]),
      sent,
    );
  });

  scenario('each destination gets its own part of a transaction', async (world) => {
    const { shop, billing } = await world.pair({}, whole);
    await billing.subscribeTransactions('mail', whole.handler);
    await shop.transaction((tx) => range(4).map((n) => tx.send(n % 2 ? 'mail' : 'billing', n)));
    assert.deepEqual((await world.settle(2)).sort(), [
      [0, 2],
      [1, 3],
    ]);
  });

  for (const [lost, error] of [
    ['first', /first message never came/],
    ['middle', /1 of its 3 messages/],
    ['last', /last message never came/],
  ]) {
    scenario(`with no ${lost} message it is torn, until that message comes`, async (world) => {
      world.signals = false;
      const { shop, billing } = await world.pair({}, whole);
      world.broker.drop(containing(lost), { times: 1 });
      await shop.transaction((tx) => ['first', 'middle', 'last'].map((body) => tx.send('billing', body)));
      const [row] = await world.held(billing, 'torn');
      assert.match(row.error, error);
      await billing.held.retry(row.id);
      assert.deepEqual(await world.settle(0), []);
      await shop.resend({ destination: 'billing' });
      assert.deepEqual(await world.settle(1), [['first', 'middle', 'last']]);
    });
  }

  scenario('an operator can have a torn transaction handled as far as it came', async (world) => {
    world.signals = false;
    const { shop, billing } = await world.pair({}, whole);
    world.broker.drop(containing('middle'), { times: 1 });
    await shop.transaction((tx) => ['first', 'middle', 'last'].map((body) => tx.send('billing', body)));
    await billing.held.retry((await world.held(billing, 'torn'))[0].id, { partial: true });
    await world.settle(1);
    await shop.resend({ destination: 'billing' });
    assert.deepEqual(await world.settle(1), [['first', 'last']]);
  });

  const part = (position, headers) => ({
    body: position,
    headers: {
      'txw-id': `t.${position}`,
      'txw-transaction': 't',
      'txw-stream': 'go@1',
      'txw-counter': '1',
      'txw-position': String(position),
      ...headers,
    },
  });
  const first = { 'txw-first': '1' };

  scenario('a producer in another language can write the wire format', async (world) => {
    await world.pair({}, whole);
    await world.publish('billing', part(2, { 'txw-last': '2' }), part(1, first), part(1, first));
    assert.deepEqual(await world.settle(1), [[1, 2]]);
  });

  for (const [what, parts, error] of [
    [
      'a counter that does not match',
      [part(1, first), part(2, { 'txw-last': '2', 'txw-counter': '2' })],
      /counter 1, and the last has 2/,
    ],
    ['no first flag', [part(1), part(2, { 'txw-last': '2' })], /No message has the first flag/],
    ['a second first flag', [part(1, first), part(2, { ...first, 'txw-last': '2' })], /Message 2 has the first flag/],
    ['a false count', [part(1, first), part(2, { 'txw-last': '1' })], /count of 1/],
    ['a part after the last', [part(1, first), part(7), part(3, { 'txw-last': '3' })], /Message 2 of 3 is missing/],
  ]) {
    scenario(`${what} makes it torn`, async (world) => {
      const { billing } = await world.pair({}, whole);
      await world.publish('billing', ...parts);
      assert.match((await world.held(billing, 'torn'))[0].error, error);
      assert.deepEqual(world.effects(), []);
    });
  }
});

describe('a producer that sets only flags and a counter', () => {
  const flags = { destinations: { billing: { boundaries: 'flags' } } };
  const message = (body, counter, ...set) => ({
    body,
    headers: { 'txw-counter': String(counter), ...Object.fromEntries(set.map((flag) => [`txw-${flag}`, 'true'])) },
  });

  scenario('has whole transactions handled, and the others held as torn', async (world) => {
    const [billing] = await replicas(world, 2, flags);
    await world.publish(
      'billing',
      ...[message('a', 1, 'first'), message('a', 1), message('a', 1), message('b', 1, 'last')],
      ...[message('cut by a first', 2, 'first'), message('c', 3, 'first', 'last')],
      ...[message('cut by a counter', 4, 'first'), message('has no first', 5), message('has no first', 5, 'last')],
      message('d', 1, 'first', 'last'),
    );
    assert.deepEqual((await world.settle(3)).sort(), [['a', 'a', 'a', 'b'], ['c'], ['d']]);
    const errors = (await world.held(billing, 'torn', 3)).map(({ error }) => error).sort();
    assert.deepEqual(errors, [
      'A new first message came before its last.',
      'The counter changed to 5 before its last message.',
      'The first message never came.',
    ]);
  });

  for (const step of ['commit before', 'commit after', 'ack before']) {
    scenario(`has a large transaction kept whole through a death at ${step}`, async (world) => {
      const [billing] = await replicas(world, 2, flags);
      let seen = 0;
      world.processOf(billing).onCall = (name, when) =>
        `${name} ${when}` === step && ++seen === 2 && world.kill(billing);
      await world.publish(
        'billing',
        ...range(1500).map((n) => message(n, 9, ...(n === 0 ? ['first'] : n === 1499 ? ['last'] : []))),
      );
      assert.deepEqual(await world.settle(1), [range(1500)]);
      assert.ok(world.processOf(billing).dead);
    });
  }
});
