import assert from 'node:assert/strict';
import { TxwireError } from '@txwire/core/adapter';
import { overriding } from './support/process.ts';
import { range, SECOND, scenario } from './support/world.ts';

const numbersIn = (seen) => seen.map(({ body }) => Number.parseInt(body.toString(), 10));
const padded = (number, length) => `${number}`.padEnd(length, '.');

/** The broker, with some of its link's members replaced. */
const changed = (broker, change) => ({
  system: broker.system,
  open(context) {
    const link = broker.open(context);
    return overriding(link, change(link));
  },
});

/** Gives the outcome that `judge` picks to a message, in place of publishing it. */
const judged = (broker, judge) =>
  changed(broker, (link) => ({
    publish: (destination, messages) =>
      Promise.all(messages.map(async (message) => judge(message) ?? (await link.publish(destination, [message]))[0])),
  }));

describe('what a plain consumer sees of a key', () => {
  for (const [how, relay] of [
    ['as they commit', true],
    ['from a backlog', false],
  ] as const) {
    scenario(`large and small transactions are in order, ${how}`, async (world) => {
      const seen = await world.plainConsumer('billing');
      const shop = await world.bus('shop', { relay });
      let sent = 0;
      for (const count of [60, 1, 200, 30, 1, 1, 60, 60, 1]) {
        await shop.transaction((tx) => {
          for (const _ of range(count)) tx.send('billing', padded(sent++, 10_000), { key: 'a' });
        });
      }
      if (!relay) await world.bus('shop');
      await world.until(() => seen.length === sent);
      assert.deepEqual(numbersIn(seen), range(sent));
    });
  }

  for (const away of [false, true]) {
    scenario(`types that route apart are in order${away ? ', after waiting in the store' : ''}`, async (world) => {
      const seen = await world.plainConsumer('billing');
      const broker = changed(world.broker, () => ({ routesByType: () => true }));
      const writer = await world.bus('shop', { broker, relay: false });
      // Past a few megabytes, segments wait in the store.
      const count = away ? 3000 : 60;
      const type = (number) => ['placed', 'paid', 'shipped'][((number * number) % 7) % 3];
      await Promise.all(
        range(count).map((n) => writer.send('billing', padded(n, 4000), { key: `${n % 5}`, type: type(n) })),
      );
      const slow = changed(broker, (link) => ({
        publish: (...args) => link.publish(...args).then((results) => world.pass(50).then(() => results)),
      }));
      await world.bus('shop', { broker: slow });
      await world.until(() => seen.length === count);
      for (const key of range(5)) {
        const ofKey = (numbers) => numbers.filter((number) => number % 5 === key);
        assert.deepEqual(ofKey(numbersIn(seen)), ofKey(range(count)));
      }
    });
  }
});

describe('a message that cannot be published', () => {
  scenario('holds back no other if the broker never confirms it, and goes when it can', async (world) => {
    const seen = await world.plainConsumer('billing');
    let full = true;
    const unknown = { outcome: 'unknown', error: new Error('No room') };
    const broker = judged(world.broker, ({ body }) => (full && `${body}` === '1' ? unknown : undefined));
    const shop = await world.bus('shop', { broker });
    await Promise.all(range(3).map((number) => shop.send('billing', number)));
    await world.pass(SECOND);
    for (const number of range(3, 3)) await shop.send('billing', number);
    await world.until(() => seen.length === 5, 20 * SECOND);
    await world.pass(60 * SECOND);
    full = false;
    await world.until(() => seen.length === 6, 10 * SECOND);
    assert.deepEqual(numbersIn(seen), [0, 2, 3, 4, 5, 1]);
  });

  scenario('takes no neighbour with it if it spoils every call that it is in', async (world) => {
    const seen = await world.plainConsumer('billing');
    const unknown = { outcome: 'unknown', error: new Error('The connection closed') };
    const broker = changed(world.broker, (link) => ({
      publish: async (destination, messages) =>
        messages.some(({ body }) => `${body}` === '1')
          ? messages.map(() => unknown)
          : link.publish(destination, messages),
    }));
    const shop = await world.bus('shop', { broker });
    await Promise.all(range(4).map((number) => shop.send('billing', number)));
    await world.until(() => seen.length === 3, 30 * SECOND);
    assert.deepEqual(numbersIn(seen), [0, 2, 3]);
  });

  scenario('holds back no other if part of it is missing from the store', async (world) => {
    const seen = await world.plainConsumer('billing');
    const writer = await world.bus('shop', { relay: false });
    await writer.transaction((tx) => range(60).forEach((n) => void tx.send('billing', padded(n, 10_000))));
    for (const number of range(200, 100)) await writer.send('billing', padded(number, 20_000));
    const shop = await world.bus('shop');
    world.processOf(shop).onCall = (name, _, [, namespace]) =>
      name === 'get' && namespace.startsWith('(chunks)') ? 'fail' : undefined;
    await world.until(() => seen.length === 200, 2 * SECOND);
  });

  scenario('is held if the broker refuses it, wherever it is in a large transaction', async (world) => {
    const seen = await world.plainConsumer('billing');
    const refused = { outcome: 'refused', error: new TxwireError('MESSAGE_TOO_LARGE', 'Too large') };
    const broker = judged(world.broker, ({ body }) => (/^(3|59)\./.test(`${body}`) ? refused : undefined));
    const shop = await world.bus('shop', { broker });
    await shop.transaction((tx) => range(60).forEach((n) => void tx.send('billing', padded(n, 10_000), { key: 'a' })));
    await shop.send('billing', 60, { key: 'a' });
    await world.until(() => seen.length === 59);
    assert.deepEqual(
      numbersIn(seen),
      range(61).filter((number) => number !== 3 && number !== 59),
    );
    assert.equal((await world.held(shop, 'unsendable'))[0].messages, 2);
  });
});

describe('segments that wait in the store', () => {
  const MEGABYTE = 2 ** 20;

  /** Notes the size of each read of segments. */
  function watched(store, reads) {
    const get = (opened) => async (table, namespace, keys) => {
      const records = await opened.get(table, namespace, keys);
      if (table === 'sent') reads.push(records.reduce((bytes, { value }) => bytes + value.length, 0));
      return records;
    };
    return { open: (context) => store.open(context).then((opened) => overriding(opened, { get: get(opened) })) };
  }

  scenario('are read a few megabytes at a time, when large ones follow small ones', async (world) => {
    const seen = await world.plainConsumer('billing');
    const reads = [];
    const shop = await world.bus('shop', { store: watched(world.store('shop'), reads) });
    world.broker.cut('shop');
    for (const number of range(330)) {
      await shop.send('billing', padded(number, number < 300 ? 10 : MEGABYTE - 20_000));
      await world.pass(20);
    }
    world.broker.restore();
    await world.until(() => seen.length === 330);
    await shop.resend({ destination: 'billing' });
    await world.until(() => seen.length === 660);
    await shop.trace('an id that is nowhere');
    assert.ok(Math.max(...reads) < 5 * MEGABYTE, `One read had ${Math.max(...reads)} bytes`);
  });

  scenario('take a bounded amount of memory over many destinations', async (world) => {
    const reads = [];
    const writer = await world.bus('shop');
    world.broker.cut('shop');
    for (const _ of range(24))
      await Promise.all(range(40).map((number) => writer.send(`to-${number}`, padded(0, 125_000))));
    await world.until(async () => Object.values((await writer.stats()).destinations).every(({ outbox }) => !outbox));
    await writer.close();
    world.broker.restore();
    const silent = changed(world.broker, () => ({ publish: () => new Promise(() => {}) }));
    await world.bus('shop', { broker: silent, store: watched(world.store('shop'), reads) });
    await world.pass(2 * SECOND);
    const total = reads.reduce((bytes, read) => bytes + read, 0);
    assert.ok(total > 0 && total < 48 * MEGABYTE, `It read ${total} bytes`);
  });
});
