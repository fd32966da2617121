import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { settled, sharedServer, tempFolder } from '@txwire/testing';
import { declareTopicExchange } from '../support/topics.ts';
import { leftovers, TOPICS } from './upgrade/both/leftovers.ts';
import { eventually, Service, type Site } from './upgrade/both/service.ts';
import { installRelease, startRelease } from './upgrade/release.ts';

const PAIRS = [
  ['postgres', 'rabbitmq'],
  ['sqlite', 'nats'],
  ['redis', 'redis'],
  ['postgres', 'bullmq'],
] as const;

async function newSite(store: Site['store'], broker: Site['broker']): Promise<Site> {
  const [brokerServer, storeUrl] = await Promise.all([
    sharedServer(broker === 'bullmq' ? 'redis' : broker),
    store === 'sqlite' ? tempFolder().then(({ path }) => path) : sharedServer(store).then(({ url }) => url),
  ]);
  return { id: randomBytes(4).toString('hex'), store, storeUrl, broker, brokerUrl: brokerServer.url };
}

describe('Upgrading from the release', function () {
  this.timeout(120_000);
  let folder: string;
  let release: ReturnType<typeof startRelease>;
  const services: Service[] = [];

  async function today(site: Site, role: string, options = {}) {
    const service = await Service.open(site, role, options);
    services.push(service);
    return service;
  }

  async function released(site: Site, role: string, options = {}) {
    const service = await release.service(site, role, options);
    services.push(service);
    return service;
  }

  const closeAll = () => Promise.all(services.splice(0).map((service) => service.close()));

  before(async () => {
    folder = await installRelease();
    release = startRelease(folder);
  });
  after(() => release?.kill());

  for (const [store, broker] of PAIRS) {
    describe(`what it left in ${store} and on ${broker} is finished whole, once and in order`, () => {
      let billing: Service;
      const finishing = new Map<string, Promise<unknown>>();

      before(async () => {
        const site = await newSite(store, broker);
        const doomed = startRelease(folder);
        await doomed.call('leaveEverything', site).finally(doomed.kill);
        const open = (role) => today(site, role, { topics: TOPICS });
        const shop = await open('shop');
        billing = await open('billing');
        // They run together, since most of their time is spent waiting.
        for (const [topic, { finish, book }] of Object.entries(leftovers)) {
          const finished = finish({ shop, billing, open, topic }).then(() => billing.hasEntries(topic, book.length));
          finishing.set(topic, finished);
        }
        await Promise.allSettled(finishing.values());
      });
      after(closeAll);

      it('leaves nothing held or under way', async () => {
        await settled(...services.map(({ bus }) => bus));
        for (const { bus } of services) assert.deepEqual(await bus.held.list(), []);
      });

      for (const [topic, { title, book }] of Object.entries(leftovers)) {
        it(title, async () => {
          await finishing.get(topic);
          assert.deepEqual(await billing.entries(topic), book);
        });
      }
    });

    describe(`a released service and a new one, on ${store} and ${broker}`, () => {
      afterEach(closeAll);

      for (const [direction, openSender, openReceiver] of [
        ['from released to new', released, today],
        ['from new to released', today, released],
      ] as const) {
        it(`exchange transactions and requests ${direction}`, async () => {
          const site = await newSite(store, broker);
          const shop = await openSender(site, 'shop', { topics: { exclusive: { exclusive: true } } });
          const billing = await openReceiver(site, 'billing');
          const rounds = [0, 1, 2, 3, 4];
          const sender = `shop_${site.id}`;
          const expected = rounds.map((round) =>
            [
              { body: { round }, key: 'account', type: 'paid', headers: { note: ' é\n' } },
              { body: 'naïve', key: 'other', headers: {} },
              { body: { type: 'Buffer', data: [0, 255] }, headers: {} },
            ].map((message, index) => ({ ...message, sender, position: index + 1, count: 3 })),
          );

          for (const topic of ['ordinary', 'exclusive']) {
            await billing.subscribeInDetail(topic);
            for (const round of rounds) await shop.sendAssorted(topic, round);
            await billing.hasEntries(topic, rounds.length);
            assert.deepEqual(await billing.entries(topic), expected);
          }

          await billing.serve('charge', 'billing');
          for (const id of ['one', 'two', 'one'])
            assert.deepEqual(await shop.request('charge', id), { body: id, by: 'billing' });
          assert.deepEqual(await billing.entries('charge'), [['one'], ['two']]);
          assert.deepEqual([await shop.errors(), await billing.errors()], [[], []]);
        });
      }
    });
  }

  describe('a released service and a new one, on a topic exchange', () => {
    afterEach(closeAll);

    for (const [direction, openSender, openReceiver] of [
      ['from released to new', released, today],
      ['from new to released', today, released],
    ] as const) {
      it(`deliver each bound type once and in its own order ${direction}`, async () => {
        const bare = await newSite('sqlite', 'rabbitmq');
        const route = await declareTopicExchange(bare.brokerUrl, (label) => `${label}_${bare.id}`);
        const site = { ...bare, routes: { [`events_${bare.id}`]: route } };
        const [shop, billing] = [await openSender(site, 'shop'), await openReceiver(site, 'billing')];
        await billing.subscribe('events');
        const rounds = [0, 1, 2, 3, 4];
        for (const round of rounds) {
          await shop.sendTypes('events', ['stock.moved'], round);
          await shop.sendTypes('events', ['order.created', 'stock.moved', 'order.paid', 'order.created'], round);
        }
        await billing.hasEntries('events', 2 * rounds.length);
        const entries = await billing.entries('events');
        assert.deepEqual(
          entries.toSorted(([a], [b]) => a.split(' ')[0].localeCompare(b.split(' ')[0])),
          [
            ...rounds.map((round) => [`order.created ${round}`, `order.created ${round}`]),
            ...rounds.map((round) => [`order.paid ${round}`]),
          ],
        );
        assert.deepEqual([await shop.errors(), await billing.errors()], [[], []]);
      });
    }
  });

  describe('requests between a released service and a new one', () => {
    afterEach(closeAll);

    it('a released server answers tx.request', async () => {
      const site = await newSite('sqlite', 'redis');
      const [billing, shop] = await Promise.all([released(site, 'billing'), today(site, 'shop')]);
      await billing.serve('charge', 'the release');
      await shop.subscribe('orders');
      await shop.bus.transaction((tx) =>
        tx.request(shop.to('charge'), 'one', { id: 'one', replyTo: shop.to('orders') }),
      );
      await shop.hasEntries('orders', 1);
      const value = { body: 'one', by: 'the release' };
      assert.deepEqual(await shop.entries('orders'), [
        [{ destination: shop.to('charge'), id: 'one', ok: true, value }],
      ]);
    });

    it('a released caller hears that its request was discarded', async () => {
      const site = await newSite('sqlite', 'redis');
      const [shop, billing] = await Promise.all([released(site, 'shop'), today(site, 'billing')]);
      await billing.bus.serve(billing.to('charge'), () => assert.fail(), { maxAttempts: 1 });
      assert.equal(await shop.ending('charge', 'one', { timeoutMs: 0 }), 'NOT_READY');
      await eventually(async () => (await billing.bus.requests.status('one')).progress, 'its progress');
      await billing.bus.held.discard({ reason: 'failed' });
      assert.equal(await shop.ending('charge', 'one'), 'PERMANENT');
      assert.deepEqual(await shop.errors(), []);
    });
  });

  describe('a released replica on PostgreSQL', () => {
    afterEach(closeAll);

    it('works while a new one migrates the schema, beside it, and after it', async () => {
      const site = await newSite('postgres', 'rabbitmq');
      const [oldShop, oldBilling] = [await released(site, 'shop'), await released(site, 'billing')];
      await oldBilling.subscribe('invoices');
      await oldBilling.serve('charge', 'the release');
      const sent = [];
      async function send(shop) {
        const bodies = [`${sent.length}.1`, `${sent.length}.2`];
        sent.push(bodies);
        await shop.send('invoices', bodies);
      }

      let migrated = false;
      const traffic = (async () => {
        while (!migrated && sent.length < 500) await send(oldShop);
      })();
      await oldBilling.hasEntries('invoices', 3);
      const [newShop, newBilling] = [await today(site, 'shop'), await today(site, 'billing')];
      await newBilling.subscribe('invoices');
      migrated = true;
      await traffic;

      for (let round = 0; round < 20; round++) await send(round % 2 ? oldShop : newShop);
      const response = { body: 'one', by: 'the release' };
      assert.deepEqual(await newShop.request('charge', 'one'), response);
      assert.deepEqual(await oldShop.request('charge', 'one'), response);

      await Promise.all([newShop.close(), newBilling.close()]);
      for (let round = 0; round < 3; round++) await send(oldShop);
      await eventually(async () => (await oldBilling.entries('invoices')).length >= sent.length, 'every invoice');
      assert.deepEqual(await oldBilling.entries('invoices'), sent);
      assert.deepEqual([await oldShop.errors(), await oldBilling.errors()], [[], []]);
    });
  });
});
