// What differs between releases of NestJS, in an app that is compiled to CommonJS as `nest build` would.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { Controller, Global, Injectable, Module } from '@nestjs/common';
import { ClientProxyFactory, EventPattern, Payload, RmqRecordBuilder, Transport } from '@nestjs/microservices';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { Test } from '@nestjs/testing';
import { ClsPluginTransactional, NoOpTransactionalAdapter, TransactionHost } from '@nestjs-cls/transactional';
import { rabbitmq } from '@txwire/adapter-rabbitmq';
import { type Message, memoryBroker, PermanentError, type Tx } from '@txwire/core';
import {
  CurrentTransaction,
  nestPackets,
  patternType,
  Subscribe,
  TxwireBus,
  TxwireHealthIndicator,
  TxwireModule,
  withTxwire,
} from '@txwire/nestjs';
import { TxwireTester, TxwireTestingModule } from '@txwire/nestjs/testing';
import { type MemoryDb, memoryStore, uniqueName, until } from '@txwire/testing';
import { ClsModule } from 'nestjs-cls';
import { lastValueFrom } from 'rxjs';

const timing = { pollMs: 100, settleMs: 200 };
const quiet = { log() {}, warn() {}, error() {} };
const compile = (metadata: Parameters<typeof Test.createTestingModule>[0]) =>
  Test.createTestingModule(metadata).setLogger(quiet).compile();

export const scenarios = {
  async 'handlers start after every module has booted, and drain before any is destroyed'() {
    const events: string[] = [];
    const store = memoryStore();
    let finish = () => {};

    /** Such as a Prisma service. */
    const resource = () => ({
      provide: uniqueName('resource'),
      useValue: {
        async onApplicationBootstrap() {
          await new Promise((resolve) => setTimeout(resolve, 20));
          events.push('booted');
        },
        onModuleDestroy: () => events.push('destroyed'),
      },
    });

    @Injectable()
    class Slow {
      constructor(private readonly bus: TxwireBus) {}

      onModuleInit() {
        return this.bus.send('work', 1);
      }

      @Subscribe('work')
      async work({ body }: Message, tx: Tx<object, MemoryDb>) {
        events.push('started');
        await new Promise<void>((resolve) => (finish = resolve));
        tx.db.append('effects', body);
        events.push('finished');
      }

      async beforeApplicationShutdown() {
        await this.bus.send('farewell', 1);
      }
    }

    @Global()
    @Module({ providers: [resource()] })
    class Shared {}
    @Module({ providers: [resource(), Slow] })
    class Deep {}
    @Module({ imports: [Deep], providers: [resource()] })
    class Feature {}

    const txwire = TxwireModule.forRoot({ name: 'shop', store, broker: memoryBroker() });
    const app = await compile({ imports: [Shared, Feature, txwire], providers: [resource()] });
    await app.init();
    await until(() => events.includes('started'));
    const closing = app.close();
    // The memory store and these hooks wait for nothing, so by now a shutdown that did not drain has ended.
    setTimeout(finish, 20);
    await closing;
    assert.deepEqual(events, [...Array(4).fill('booted'), 'started', 'finished', ...Array(4).fill('destroyed')]);
    assert.equal(store.committed('effects').length, 1);
    await assert.rejects(app.get(TxwireBus).send('work', 2), { code: 'CLOSED' });
  },

  async 'works with the testing module, nestjs-cls and Terminus'() {
    const store = memoryStore();

    @Injectable()
    class Invoices {
      constructor(
        private readonly host: TransactionHost,
        private readonly current: CurrentTransaction<{ receipts: number }>,
      ) {}

      @Subscribe('billing', 'order.*')
      async create({ body }: Message<number>) {
        (this.host.tx as MemoryDb).append('invoices', body);
        await this.current.send('receipts', body);
        if (body < 0) throw new PermanentError('negative');
      }
    }

    const adapter = withTxwire(new NoOpTransactionalAdapter({ tx: {}, disableWarning: true }));
    const app = await compile({
      imports: [
        ClsModule.forRoot({ plugins: [new ClsPluginTransactional({ adapter })] }),
        TxwireModule.forRootAsync({
          inject: [TransactionHost],
          useFactory: (transactionHost) => ({ name: 'billing', store, broker: memoryBroker(), transactionHost }),
        }),
        TxwireTestingModule.register(),
        TerminusModule.forRoot({ logger: false }),
      ],
      providers: [Invoices],
    });
    await app.init();
    try {
      const tester = app.get(TxwireTester);
      const receipts = await tester.collect<number>('receipts');
      for (const cents of [900, -1]) await tester.bus.send('billing', cents, { type: 'order.placed' });
      await tester.settled();
      assert.deepEqual([...store.committed('invoices'), ...receipts.map(({ body }) => body)], [900, 900]);

      const [terminus, indicator] = [app.get(HealthCheckService), app.get(TxwireHealthIndicator)];
      assert.equal((await terminus.check([() => indicator.isReady()])).info?.txwire?.status, 'up');
      const failure = await terminus.check([() => indicator.isHealthy()]).catch((error) => error);
      assert.deepEqual([failure.getStatus(), failure.getResponse().error.txwire.status], [503, 'down']);
    } finally {
      await app.close();
    }
  },

  async 'exchanges events with @nestjs/microservices, in both directions'() {
    const urls = [process.env.AMQP_URL as string];
    const [ours, theirs] = [uniqueName('ours'), uniqueName('theirs')];
    const mailed: unknown[] = [];
    const store = memoryStore();

    @Controller()
    class Unchanged {
      @EventPattern('order.placed')
      byName(@Payload() data: unknown) {
        mailed.push(['name', data]);
      }

      @EventPattern({ role: 'user', cmd: 'greet' })
      byObject(@Payload() data: unknown) {
        mailed.push(['object', data]);
      }
    }

    @Injectable()
    class Moved {
      constructor(private readonly current: CurrentTransaction) {}

      @Subscribe(ours, 'order.placed')
      @Subscribe(ours, patternType({ cmd: 'greet', role: 'user' }))
      pass({ body, type }: Message) {
        return this.current.send(theirs, body, { type });
      }
    }

    const consumer = (await compile({ controllers: [Unchanged] })).createNestMicroservice({
      transport: Transport.RMQ,
      options: { urls, queue: theirs },
    });
    const producer = ClientProxyFactory.create({ transport: Transport.RMQ, options: { urls, queue: ours } });
    await Promise.all([consumer.listen(), producer.connect()]);
    const destinations = { [ours]: { envelope: nestPackets }, [theirs]: { envelope: nestPackets } };
    const txwire = TxwireModule.forRoot({ name: 'moved', store, broker: rabbitmq(urls), destinations, timing });
    const app = await compile({ imports: [txwire], providers: [Moved] });
    try {
      await app.init();
      const bus = app.get(TxwireBus);
      const emit = (pattern: unknown, data: unknown) =>
        lastValueFrom(producer.emit(pattern, data), { defaultValue: 0 });
      const identified = new RmqRecordBuilder('once').setOptions({ messageId: 'a' }).build();
      for (const data of [{ cents: 900 }, 'twice', 'twice', identified, identified]) await emit('order.placed', data);
      await emit({ role: 'user', cmd: 'greet' }, ['é']);
      await emit('order.unknown', 1);
      producer.send('order.placed', 'a request').subscribe({ error() {} });

      const reasons = async () => (await bus.held.list()).map(({ reason }) => reason).sort();
      const duplicates = async () => (await bus.stats()).process[ours]?.duplicates;
      await until(
        async () =>
          mailed.length >= 5 && String(await reasons()) === 'unhandled,unreadable' && (await duplicates()) === 1,
        { what: () => JSON.stringify(mailed) },
      );
      assert.match(String((await bus.held.list({ reason: 'unreadable' }))[0]?.error), /ClientProxy.send/);
      assert.deepEqual(mailed.map((each) => JSON.stringify(each)).sort(), [
        '["name","once"]',
        '["name","twice"]',
        '["name","twice"]',
        '["name",{"cents":900}]',
        '["object",["é"]]',
      ]);
    } finally {
      await Promise.all([app.close(), consumer.close(), producer.close()]);
    }
  },
};
