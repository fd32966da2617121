import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as delay } from 'node:timers/promises';
import { Body, Controller, Inject, Injectable, Scope, UseGuards } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { PermanentError } from '@txwire/core';
import {
  CurrentTransaction,
  nestPackets,
  OnFailure,
  patternType,
  Serve,
  Subscribe,
  SubscribeBatches,
  SubscribeTransactions,
  TxwireBus,
  TxwireHealthIndicator,
  TxwireModule,
  withTxwire,
} from '@txwire/nestjs';
import { TxwireTester, TxwireTestingModule } from '@txwire/nestjs/testing';
import { memoryStore, until } from '@txwire/testing';
import { defer } from 'rxjs';
import { decorate } from './support.ts';

const unreachable = { system: 'none', open: () => assert.fail("The app's own broker was opened.") };
const quiet = { log() {}, warn() {}, error() {} };

/** As much of nestjs-cls's host as the module uses. */
function hostOf(adapter) {
  const { wrapWithTransaction } = adapter.optionsFactory();
  const context = new AsyncLocalStorage<{ tx?: unknown }>();
  return {
    get tx() {
      return context.getStore()?.tx;
    },
    isTransactionActive: () => context.getStore()?.tx !== undefined,
    withTransaction: (_propagation, options, work) =>
      context.run({}, () => wrapWithTransaction(options, work, (tx) => Object.assign(context.getStore(), { tx }))),
  };
}

describe('TxwireModule', () => {
  const apps = [];
  afterEach(() => Promise.all(apps.splice(0).map((app) => app.close().catch(() => undefined))));

  async function boot({ imports = [], ...metadata }, options = {}, logger = quiet) {
    const store = memoryStore();
    const txwire = TxwireModule.forRoot({ name: 'billing', store, broker: unreachable, ...options });
    const app = await Test.createTestingModule({
      imports: [txwire, TxwireTestingModule.register(), ...imports],
      ...metadata,
    })
      .setLogger(logger)
      .compile();
    apps.push(app);
    await app.init();
    return { app, store, bus: app.get(TxwireBus), current: app.get(CurrentTransaction), tester: app.get(TxwireTester) };
  }

  /** A provider whose methods each append their own name, and the body, to the list `effects`. */
  function recording(methods) {
    class Handlers {}
    for (const name of Object.keys(methods))
      Handlers.prototype[name] = (input, tx) =>
        tx.db.append('effects', [name, Array.isArray(input) ? input.map(({ body }) => body) : input.body]);
    return decorate(Handlers, methods);
  }

  it('refuses bus.send inside a handler, where a retry would repeat it', async () => {
    const { bus, tester } = await boot({});
    const mails = await tester.collect('mail');
    const outcomes = [];
    await bus.subscribe('orders', async (_message, tx) => {
      outcomes.push(await bus.send('mail', 'beside').catch(({ code }) => code));
      await bus.transaction((apart) => apart.send('mail', 'apart'));
      tx.afterCommit(() => bus.send('mail', 'after'));
    });
    await tester.bus.send('orders', 1);
    await until(() => mails.length >= 2);
    assert.deepEqual([outcomes, mails.map(({ body }) => body).sort()], [['NESTED_TRANSACTION'], ['after', 'apart']]);
  });

  describe('decorators', () => {
    it('give each type to one method, across providers and controllers', async () => {
      const controller = recording({ paid: [Subscribe('orders', 'order.paid'), Subscribe('orders', 'cart.paid')] });
      Controller()(controller);
      const provider = recording({
        rest: Subscribe('orders'),
        order: Subscribe('orders', 'order.*', { concurrency: 1 }),
      });
      const { store, tester } = await boot({ providers: [provider], controllers: [controller] });
      for (const type of ['order.paid', 'order.placed', 'cart.paid', 'other', undefined])
        await tester.bus.send('orders', type ?? 'none', { type, key: 'one' });
      await tester.settled();
      assert.deepEqual(store.committed('effects'), [
        ['paid', 'order.paid'],
        ['order', 'order.placed'],
        ['paid', 'cart.paid'],
        ['rest', 'other'],
        ['rest', 'none'],
      ]);
    });

    it('leave a type that no method takes held', async () => {
      const providers = [recording({ paid: Subscribe('orders', 'order.paid') })];
      const { bus, tester } = await boot({ providers }, { timing: { pollMs: 20, leaseMs: 100, settleMs: 50 } });
      await tester.bus.send('orders', 1, { type: 'order.lost' });
      await until(async () => (await bus.held.list({ reason: 'unhandled' })).length === 1);
    });

    it('subscribe to transactions and batches, each in its group', async () => {
      const provider = recording({
        whole: SubscribeTransactions('orders'),
        batch: SubscribeBatches('orders', { group: 'audit' }),
      });
      const { store, tester } = await boot({ providers: [provider] });
      await tester.bus.transaction((tx) => [1, 2].map((n) => tx.send('orders', n)));
      await tester.settled();
      assert.deepEqual(Object.fromEntries(store.committed('effects')), { whole: [1, 2], batch: [1, 2] });
    });

    it("serve a request once, and await an Observable's work", async () => {
      class Charges {
        charge({ body }, tx) {
          return defer(async () => {
            tx.db.append('effects', body);
            return { charged: body };
          });
        }
      }
      const { store, tester } = await boot({ providers: [decorate(Charges, { charge: Serve('charge') })] });
      for (const _ of [1, 2]) assert.deepEqual(await tester.bus.request('charge', 900, { id: 'a' }), { charged: 900 });
      assert.deepEqual(store.committed('effects'), [900]);
    });

    it('call the method for failures on its own instance, inside a transaction', async () => {
      class Invoices {
        list = 'failures';
        create() {
          throw new PermanentError('no such customer');
        }
        giveUp([{ body }], error) {
          current.db.append(this.list, [body, error.message]);
          return 'discard';
        }
      }
      decorate(Invoices, { create: Subscribe('orders'), giveUp: OnFailure('orders') });
      const { bus, current, store, tester } = await boot({ providers: [Invoices] });
      await tester.bus.send('orders', 1);
      await tester.settled();
      assert.deepEqual([store.committed('failures'), await bus.held.list()], [[[1, 'no such customer']], []]);
    });

    it('are inherited, and count once under an alias or a factory', async () => {
      const Base = recording({ one: Subscribe('a'), two: Subscribe('old') });
      class Derived extends Base {
        two({ body }, tx) {
          tx.db.append('effects', ['derived', body]);
        }
      }
      const providers = [
        decorate(Derived, { two: Subscribe('b') }),
        { provide: 'alias', useExisting: Derived },
        { provide: 'again', useFactory: (same) => same, inject: [Derived] },
        { provide: 'made', useFactory: () => new (recording({ made: Subscribe('c') }))() },
        { provide: 'nothing', useValue: null },
      ];
      const { store, tester } = await boot({ providers });
      for (const destination of ['a', 'b', 'c', 'old']) await tester.bus.send(destination, destination);
      await until(() => store.committed('effects').length === 3);
      assert.deepEqual(Object.fromEntries(store.committed('effects')), { one: 'a', derived: 'b', made: 'c' });
    });

    it('make a request-scoped provider for each message', async () => {
      class Scoped {
        calls = 0;
        constructor(message) {
          this.message = message;
        }
        handle(_message, tx) {
          tx.db.append('effects', [this.message.body, ++this.calls]);
        }
      }
      Injectable({ scope: Scope.REQUEST })(Scoped);
      Inject(REQUEST)(Scoped, undefined, 0);
      const { store, tester } = await boot({ providers: [decorate(Scoped, { handle: Subscribe('orders') })] });
      await tester.bus.transaction((tx) => ['a', 'b'].map((body) => tx.send('orders', body)));
      await tester.settled();
      assert.deepEqual(store.committed('effects'), [
        ['a', 1],
        ['b', 1],
      ]);
    });

    it('do not run with handlers: false', async () => {
      const { bus, store } = await boot({ providers: [recording({ a: Subscribe('orders') })] }, { handlers: false });
      const got = [];
      await bus.subscribe('orders', ({ body }) => got.push(body));
      for (const n of [1, 2, 3, 4]) await bus.send('orders', n);
      await until(() => got.length === 4);
      assert.deepEqual(store.committed('effects'), []);
    });
  });

  describe('refuses', () => {
    const withBody = (prototype, name) => Body()(prototype, name, 0);
    const guard = UseGuards({ canActivate: () => false });
    for (const [what, methods, message] of [
      ['two methods for a type', { a: Subscribe('x', 't'), b: Subscribe('x', 't') }, /Handlers.a and Handlers.b take/],
      ['two kinds of subscription', { a: Subscribe('x', 't'), b: Serve('x') }, /take the same messages of "x"/],
      [
        'options that disagree',
        { a: Subscribe('x', 'a', { maxAttempts: 1 }), b: Subscribe('x', 'b', { maxAttempts: 2 }) },
        /differ in "maxAttempts"/,
      ],
      ['an unknown option', { a: Subscribe('x'), b: Subscribe('y', { retries: 1 }) }, /Handlers.b: .*"retries"/],
      ['failures that nothing can have', { a: Subscribe('x'), b: OnFailure('y') }, /no method handles/],
      ['a guard that would not run', { a: [Subscribe('x'), guard] }, /Handlers.a has guards/],
      ['parameter decorators', { a: [Subscribe('x'), withBody] }, /has parameter decorators/],
    ]) {
      it(`${what}, and closes the bus`, async () => {
        await assert.rejects(boot({ providers: [recording(methods)] }), { code: 'INVALID_OPTION', message });
        await assert.rejects(apps[0].get(TxwireBus).send('x', 1), { code: 'CLOSED' });
      });
    }

    it('bad options', async () => {
      for (const bad of [{ handlers: 'no' }, { closeTimeoutMs: -1 }, { transactionHost: {} }, { handler: false }])
        await assert.rejects(boot({}, bad), { code: 'INVALID_OPTION', message: new RegExp(Object.keys(bad)[0]) });
      assert.throws(() => TxwireModule.forRootAsync({}), /useFactory/);
    });

    it('a second import', async () => {
      const second = TxwireModule.forRoot({ name: 'other', store: memoryStore() });
      await assert.rejects(boot({ imports: [second] }), /imported twice/);
    });
  });

  describe('CurrentTransaction', () => {
    it("is the handler's own, however many run at once, and rolls back with it", async () => {
      class Orders {
        async handle({ body, attempt }) {
          await new Promise(setImmediate);
          current.db.append('effects', body);
          await current.run(() => current.send('receipts', body));
          if (attempt === 1 && body % 2) throw new Error('once');
        }
      }
      decorate(Orders, { handle: Subscribe('orders', { backoffMs: 1 }) });
      const { current, store, tester } = await boot({ providers: [Orders] });
      const receipts = await tester.collect('receipts');
      await Promise.all([1, 2, 3, 4].map((n) => tester.bus.send('orders', n)));
      await tester.settled();
      assert.deepEqual(store.committed('effects').sort(), [1, 2, 3, 4]);
      assert.deepEqual(receipts.map(({ body }) => body).sort(), [1, 2, 3, 4]);
    });

    for (const [call, open] of Object.entries({
      transaction: (bus, work) => bus.transaction(work),
      once: (bus, work) => bus.once('a', {}, work),
    })) {
      it(`is that of bus.${call}, and the host's too`, async () => {
        const transactionHost = hostOf(withTxwire({ optionsFactory: () => ({ wrapWithTransaction: assert.fail }) }));
        const { bus, current, store } = await boot({}, { transactionHost });
        const work = (fails) => async () => {
          await current.run((tx) => tx.db.append('effects', 'run'));
          transactionHost.tx.append('effects', 'host');
          if (fails) throw new Error('undo');
        };
        await assert.rejects(open(bus, work(true)), /undo/);
        await open(bus, work(false));
        assert.deepEqual(store.committed('effects'), ['run', 'host']);
        await assert.rejects(open(bus, 'work'), { code: 'INVALID_OPTION' });
      });
    }

    it('is over for work that outlives its handler', async () => {
      const { bus, current, store, tester } = await boot({});
      let release, late;
      await bus.subscribe('orders', () => {
        late = new Promise((resolve) => (release = resolve)).then(async () => {
          assert.equal(current.isActive, false);
          await assert.rejects(current.send('receipts', 1), { code: 'NOT_IN_TRANSACTION' });
          await current.run(() => current.db.append('effects', 'late'));
        });
      });
      await tester.bus.send('orders', 1);
      await tester.settled();
      release();
      await late;
      assert.deepEqual(store.committed('effects'), ['late']);
    });

    it('commits nothing for work that outlives a failed callback', async () => {
      const { bus, current, store } = await boot({});
      let release, late;
      const failing = bus.once('a', {}, () => {
        late = new Promise((resolve) => (release = resolve)).then(() =>
          current.run(() => current.db.append('effects', current.isActive)),
        );
        throw new Error('undo');
      });
      await assert.rejects(failing, /undo/);
      release();
      await assert.rejects(late, { code: 'TRANSACTION_CLOSED' });
      assert.deepEqual(store.committed('effects'), []);
    });

    it('makes a request whose outcome a method gets', async () => {
      const { current, store, tester } = await boot({ providers: [recording({ outcome: Subscribe('answers') })] });
      await tester.bus.serve('double', ({ body }) => body * 2);
      await current.run(() => current.request('double', 21, { replyTo: 'answers' }));
      await until(() => store.committed('effects').length > 0);
      assert.match(JSON.stringify(store.committed('effects')), /:42\b/);
    });

    it("opens a transaction or joins the app's, and refuses to work outside one", async () => {
      const { bus, current, store, tester } = await boot({});
      const receipts = await tester.collect('receipts');
      assert.equal(current.isActive, false);
      assert.throws(() => current.db, { code: 'NOT_IN_TRANSACTION' });
      await assert.rejects(current.send('receipts', 'outside'), { code: 'NOT_IN_TRANSACTION' });

      await current.run(() => current.send('receipts', 'later', { id: 'timer', delayMs: 60_000 }));
      assert.equal((await bus.delayed.list()).length, 1);
      await current.run(() => current.cancel('receipts', 'timer'));
      assert.deepEqual(await bus.delayed.list(), []);

      for (const end of ['rollback', 'commit']) {
        const own = store.begin();
        await current.join(own.db, () => current.send('receipts', end));
        own[end]();
      }
      await tester.settled();
      assert.deepEqual(
        receipts.map(({ body }) => body),
        ['commit'],
      );
    });
  });

  describe('at shutdown', () => {
    const send = (bus) => bus.send('orders', 1);
    for (const [what, start, feed] of [
      ['subscribe', (bus, work) => bus.subscribe('orders', work), send],
      ['subscribeTransactions', (bus, work) => bus.subscribeTransactions('orders', work), send],
      ['subscribeBatches', (bus, work) => bus.subscribeBatches('orders', work), send],
      [
        'an outside processor',
        (bus, work) => bus.serve('orders', { dispatch: work, query: assert.fail, deadlineMs: 5000 }),
        (bus) => bus.transaction((tx) => tx.request('orders', 1, { replyTo: 'answers' })),
      ],
    ]) {
      it(`drains ${what}, started by a factory, before any provider is destroyed`, async () => {
        const events = [];
        const work = async () => {
          events.push('started');
          await delay(30);
          events.push('finished');
        };
        const useFactory = async (bus) => {
          const subscription = await start(bus, work);
          return {
            async onModuleDestroy() {
              events.push('destroyed');
              await subscription.close();
              await bus.send('receipts', 'still open');
              await assert.rejects(start(bus, work), { code: 'CLOSED', message: /shutting down/ });
            },
          };
        };
        const { app, bus } = await boot({ providers: [{ provide: 'own', inject: [TxwireBus], useFactory }] });
        await feed(bus);
        await until(() => events.length > 0);
        await app.close();
        assert.deepEqual(events, ['started', 'finished', 'destroyed']);
      });
    }
  });

  it("is ready but not healthy while a message has failed, and says so in Nest's log", async () => {
    class Broken {
      handle() {
        throw new PermanentError('no such customer');
      }
    }
    const lines = [];
    const logger = { ...quiet, warn: (...line) => lines.push(line.join(' ')) };
    const { app, tester } = await boot({ providers: [decorate(Broken, { handle: Subscribe('orders') })] }, {}, logger);
    const health = app.get(TxwireHealthIndicator);
    assert.equal((await health.isHealthy()).txwire.status, 'up');
    await tester.bus.send('orders', 1);
    await tester.settled();
    assert.equal((await health.isReady('bus')).bus.status, 'up');
    const error = await health.isHealthy().catch((thrown) => thrown);
    assert.equal(error.getStatus(), 503);
    assert.match(error.getResponse().error.txwire.problems[0], /1 held as failed/);
    assert.match(lines.join('\n'), /no such customer.* txwire/);
  });

  it('gives an object pattern one type, and needs a type for each packet', async () => {
    assert.equal(patternType({ role: 'user', cmd: { b: 1, a: [2] } }), '{"cmd":{"a":[2],"b":1},"role":"user"}');
    const { bus } = await boot({}, { destinations: { mail: { envelope: nestPackets } } });
    await assert.rejects(bus.send('mail', 1), { code: 'INVALID_MESSAGE', message: /"type"/ });
  });
});
