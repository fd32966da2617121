import assert from 'node:assert/strict';
import { type Broker, type Message, type Tx, txwire } from '@txwire/core';
import { sqlite } from '@txwire/store-sqlite';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { afterTest, cleanUp, open, proxyTo } from './support.ts';

/** A bus whose `record` handler writes each body to a table, in the handler's transaction. */
export async function startBus(broker: Broker, store = sqlite(':memory:'), name = uniqueName('bus')) {
  const bus = await txwire({ name, store, broker });
  bus.on('error', () => {});
  afterTest(() => bus.close({ timeoutMs: 500 }));
  await bus.transaction((tx) => void tx.db.exec('create table if not exists effects (body text)'));
  const record = (message: Message, tx: Tx) =>
    void tx.db.prepare('insert into effects values (?)').run(JSON.stringify(message.body));
  const effects = () =>
    bus.transaction((tx) => tx.db.prepare('select body from effects order by rowid').pluck().all().map(JSON.parse));
  return { bus, record, effects };
}

/** `take` removes one message from the queue while its subscription is away. Resolves to what the subscription says of it. */
export async function missing(broker: Broker, take, before?) {
  const name = uniqueName('shared');
  await before?.(name);
  const options = {
    store: sqlite(':memory:'),
    broker,
    timing: { pollMs: 20, settleMs: 50 },
    logger: { warn() {}, error() {} },
  };
  const bus = await txwire({ name, ...options });
  afterTest(() => bus.close({ timeoutMs: 500 }));
  await (await bus.subscribe(name, () => {})).close();
  await bus.send(name, 1);
  await take(name);
  const warnings: string[] = [];
  options.logger.warn = options.logger.error = (_?: object, text?: string) => void warnings.push(text as string);
  await bus.subscribe(name, () => {});
  await bus.send(name, 2);
  return until(() => warnings.find((text) => text.includes('is missing transactions 1 ')));
}

/** Whole buses, over a broker that lives in Redis. */
export function busCases(adapter: (url: string, options: object) => Broker): void {
  const broker = (url: string) => adapter(url, { claimAfterMs: 600 });
  afterEach(cleanUp);

  it('returns JSON, strings and bytes as they were sent', async () => {
    const [{ bus }, name] = [await startBus(broker((await sharedServer('redis')).url)), uniqueName('bodies')];
    const bodies = [{ a: [1] }, null, '', '{"a":1}', '\ufeffé\0', Buffer.from([255, 0]), Buffer.alloc(0)];
    const got: unknown[] = [];
    await bus.subscribe(name, (message) => void got.push(message.body));
    await bus.transaction((tx) => {
      for (const body of bodies) tx.send(name, body);
    });
    await until(() => got.length === bodies.length);
    assert.deepEqual(got, bodies);
  });

  it('has one effect when a confirmation is lost, and the message is sent again', async () => {
    const { url } = await sharedServer('redis');
    const name = uniqueName('cut');
    let publishes = 0;
    const forgetful: Broker = {
      system: 'test',
      open(context) {
        const link = broker(url).open(context);
        const publish = link.publish.bind(link);
        link.publish = async (destination, messages) => {
          const results = await publish(destination, messages);
          if (destination !== name || ++publishes > 1) return results;
          await until(async () => (await receiver.effects()).length === 1);
          return results.map(() => ({ outcome: 'unknown', error: new Error('cut') }));
        };
        return link;
      },
    };
    const [sender, receiver] = [await startBus(forgetful), await startBus(broker(url))];
    await receiver.bus.subscribe(name, receiver.record);
    await sender.bus.send(name, 1, { key: 'k' });
    await until(() => publishes === 2);
    await sender.bus.send(name, 2, { key: 'k' });
    await until(async () => (await receiver.effects()).includes(2));
    await open(broker(url)).drained(name);
    assert.deepEqual(await receiver.effects(), [1, 2]);
  });

  it('has one effect when a replica is cut off in its handler and another takes the message over', async () => {
    const { url } = await sharedServer('redis');
    const [proxy, name, store] = [await proxyTo(url), uniqueName('frozen'), sqlite(':memory:')];
    const [first, second] = [await startBus(broker(proxy.url), store, name), await startBus(broker(url), store, name)];
    await first.bus.subscribe(name, (message, tx) => {
      proxy.stall();
      first.record(message, tx);
    });
    const plain = open(broker(url));
    await plain.send(name, 1);
    await until(async () => (await second.effects()).length === 1);
    let duplicates = 0;
    second.bus.on('duplicate', () => duplicates++);
    await second.bus.subscribe(name, second.record);
    await plain.drained(name);
    proxy.restore();
    assert.deepEqual([await second.effects(), duplicates], [[1], 1]);
  });
}
