import assert from 'node:assert/strict';
import { memoryBroker, PermanentError, txwire } from '@txwire/core';
import { systemRuntime } from '@txwire/core/adapter';
import { faulty, memoryStore, settled, until } from '@txwire/testing';

describe('looking for messages', () => {
  const buses = [];
  const quiet = { warn() {}, error() {} };
  async function open(name, options = {}) {
    const timing = { pollMs: 20, leaseMs: 1000, settleMs: 100 };
    const bus = await txwire({ name, store: memoryStore(), timing, logger: quiet, ...options });
    buses.push(bus);
    return bus;
  }
  const reaches = (bus, id, state) =>
    until(async () => {
      const found = await bus.trace(id);
      return found.state === state && found;
    });

  afterEach(() => Promise.all(buses.splice(0).map((bus) => bus.close({ timeoutMs: 0 }))));

  describe('bus.trace', () => {
    it('tells the outbox from a delay, and both from an id that it does not know', async () => {
      const shop = await open('shop', { broker: memoryBroker(), relay: false });
      const later = await shop.send('billing', 1, { delayMs: 3_600_000 });
      const now = await shop.send('billing', { id: 'only-in-a-body' });
      assert.equal((await shop.trace(now)).state, 'outbox');
      const { state, places } = await shop.trace(later);
      assert.equal(state, 'delayed');
      assert.ok(places[0].dueAt > Date.now() + 3_000_000);
      assert.equal((await shop.trace('only-in-a-body')).state, 'unknown');
      await assert.rejects(shop.trace(''), { code: 'INVALID_OPTION' });
    });

    it('says which paths have confirmed a numbered message, and claims none that came later', async () => {
      const [store, old, next] = [memoryStore(), memoryBroker(), faulty(memoryBroker())];
      const before = await open('shop', { store, brokers: { old } });
      const early = await before.send('billing', 0);
      await settled(before);
      await before.close();
      next.cut();
      const shop = await open('shop', { store, brokers: { old, next } });
      await shop.send('billing', 1, { id: 'invoice-1' });
      const confirmed = async (id) => (await shop.trace(id)).places[0].confirmed;
      await until(async () => (await confirmed('invoice-1')).old);
      assert.deepEqual(await confirmed('invoice-1'), { old: true, next: false });
      assert.deepEqual(await confirmed(early), { old: true });
      next.restore();
      await until(async () => (await confirmed('invoice-1')).next);
    });

    it('uses the time in an id to read few of the sent segments', async () => {
      const inner = memoryStore();
      let [offsetMs, read] = [0, 0];
      const runtime = { ...systemRuntime, now: () => Date.now() + offsetMs };
      const store = {
        async open(context) {
          const opened = await inner.open(context);
          const get = (table, namespace, keys) => {
            if (table === 'sent') read += keys.length;
            return opened.get(table, namespace, keys);
          };
          return { ...opened, get };
        },
      };
      const shop = await open('shop', { store, runtime, broker: memoryBroker() });
      const ids = [];
      for (let index = 0; index < 200; index++) {
        offsetMs += 60_000;
        ids.push(await shop.send('billing', index));
        await until(async () => (await shop.stats()).destinations.billing.outbox === 0);
      }
      for (const index of [0, 1, 77, 128, 199]) {
        read = 0;
        assert.equal((await shop.trace(ids[index])).places[0].number, index + 1);
        assert.ok(read <= 32, `read ${read} segments`);
      }
    });

    it('follows a waiting message to the failure that blocks it, and then into the ledger', async () => {
      const broker = memoryBroker();
      const [shop, billing] = [await open('shop', { broker }), await open('billing', { broker })];
      let broken = true;
      await billing.subscribe('billing', ({ body }) => {
        if (broken && body === 0) throw new PermanentError('card declined');
      });
      await shop.send('billing', 0, { key: 'k', id: 'invoice-0' });
      const ids = [];
      for (let body = 1; body <= 60; body++) ids.push(await shop.send('billing', body, { key: 'k' }));
      await until(async () => (await billing.stats()).destinations.billing.held.waiting === 60);

      const [second] = (await billing.trace(ids[1])).places;
      assert.deepEqual(
        second.blockers.map(({ reason }) => reason),
        ['waiting', 'failed'],
      );
      assert.match((await billing.trace(ids[59])).why, /held as failed \(card declined\)/);
      const [failed] = (await billing.trace('invoice-0')).places;
      assert.equal(failed.held.error, 'card declined');
      assert.deepEqual((await billing.trace(failed.held.id)).places, [failed]);

      const { keys, complete } = await billing.blocked();
      assert.deepEqual(
        keys.map(({ key, waiting, cause }) => [key, waiting, cause.id]),
        [['k', 60, failed.held.id]],
      );
      assert.equal(complete, true);

      broken = false;
      await billing.held.retry(failed.held.id);
      await reaches(billing, ids[59], 'handled');
      assert.equal((await billing.trace('invoice-0')).state, 'handled');
      assert.equal((await billing.trace('invoice-0.1')).state, 'unknown');
    });

    it('names a predecessor that never came', async () => {
      const broker = faulty(memoryBroker());
      const [shop, billing] = [await open('shop', { broker }), await open('billing', { broker })];
      await billing.subscribe('billing', () => {});
      broker.drop(1, { times: 1 });
      const lost = await shop.send('billing', 0, { key: 'k' });
      const { places } = await reaches(billing, await shop.send('billing', 1, { key: 'k' }), 'held');
      assert.equal(places[0].missing, lost);
      assert.equal((await billing.blocked()).keys[0].missing, lost);
    });

    it("finds one of a transaction's messages on both sides, for each group", async () => {
      const bus = await open('both', { broker: memoryBroker() });
      const seen = [];
      await bus.subscribe('billing', ({ id }) => seen.push(id));
      await bus.subscribe('billing', () => Promise.reject(new PermanentError('no')), { group: 'audit' });
      await bus.transaction((tx) => [tx.send('billing', 1), tx.send('billing', 2)]);
      await settled(bus);
      const { state, places } = await bus.trace(seen[1]);
      assert.deepEqual([state, ...places.map((place) => place.state)], ['held', 'numbered', 'handled', 'held']);
    });
  });

  describe('bus.tail', () => {
    it('shows packs as their messages, leaves out the uncommitted and control ones, and takes nothing', async () => {
      const broker = faulty(memoryBroker());
      const options = { broker, destinations: { billing: { exclusive: true } } };
      const [shop, billing] = [await open('shop', options), await open('billing', options)];
      const [handled, shown] = [[], []];
      await billing.subscribe('billing', ({ id, body }) => handled.push([id, body]));
      const stop = new AbortController();
      const tailing = billing.tail('billing', ({ id, body }) => shown.push([id, body]), { signal: stop.signal });
      const published = (text) => broker.published.some(({ message }) => message.body.includes(text));

      const abandoned = shop.transaction(async (tx) => {
        for (let index = 0; index < 2000; index++) await tx.send('billing', 'never'.repeat(50));
        await until(() => published('"uncommitted":true'));
        throw new Error('rolled back');
      });
      await assert.rejects(abandoned, /rolled back/);
      await Promise.all(Array.from({ length: 300 }, (_, index) => shop.send('billing', index)));
      await settled(shop, billing);
      await until(() => published('"rollback"'));
      stop.abort();
      await tailing;

      assert.ok(broker.published.some(({ message }) => message.body.includes('"count":1,"letters"')));
      assert.equal(handled.length, 300);
      assert.deepEqual(new Map(shown), new Map(handled));
    });
  });
});
