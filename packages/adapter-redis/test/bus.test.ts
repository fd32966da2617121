import assert from 'node:assert/strict';
import { txwire } from '@txwire/core';
import { memoryStore, sharedServer, uniqueName, until } from '@txwire/testing';
import type { Redis } from 'ioredis';
import { redis, wrapEntries } from '../src/index.ts';
import { busCases, missing, startBus } from './bus-cases.ts';
import { afterTest, bareClient } from './support.ts';

describe('a bus on redis', () => {
  busCases(redis);

  it('holds the whole of an entry with over 8 MiB outside its body, despite plain.decode and a retry', async () => {
    const { url } = await sharedServer('redis');
    const [bare, name] = [bareClient(url), uniqueName('wide')];
    const destinations = { [name]: { plain: { decode: 'bytes' } } };
    const bus = await txwire({ name, store: memoryStore(), broker: redis(url), destinations });
    afterTest(() => bus.close());
    const got: string[] = [];
    await bus.subscribe(name, ({ body }) => void got.push(body.toString('utf8', 0, 20)), { maxAttempts: 1 });
    const wide = 'x'.repeat(8 * 2 ** 20);
    await bare.xadd(name, '*', 'body', 'small', 'scan', wide);
    await bare.xadd(name, '*', 'body', 'next');
    await until(() => got.includes('next'));
    assert.deepEqual(got, ['next']);

    const held = () => until(async () => (await bus.held.list({ reason: 'unreadable' }))[0]);
    const { id, error } = await held();
    assert.match(error, /more than 8388608 bytes outside its "body" field/);
    await bus.held.retry(id);
    assert.match((await held()).error, /outside its "body" field/);
    assert.deepEqual(got, ['next']);
    const bytes = Buffer.concat((await bus.held.get(id)).parts.map((part) => part.bytes));
    const resp = `*4\r\n$4\r\nbody\r\n$5\r\nsmall\r\n$4\r\nscan\r\n$${wide.length}\r\n${wide}\r\n`;
    assert.ok(bytes.equals(Buffer.from(resp)));
  });

  it('does not ask again for what a plain consumer took, though it has stopped', async () => {
    const { url } = await sharedServer('redis');
    const bare = bareClient(url);
    const take = (name) => until(() => bare.xreadgroup('GROUP', 'txwire', 'old', 'NOACK', 'STREAMS', name, '>'));
    assert.match(await missing(redis(url), take), /Have the sender resend them, or skip them/);
  });

  it('asks again for what is lost, if the last plain consumer stopped before the subscription began', async () => {
    const { url } = await sharedServer('redis');
    const bare = bareClient(url);
    const before = async (name) => {
      await bare.xgroup('CREATE', name, 'txwire', '0', 'MKSTREAM');
      await bare.xgroup('CREATECONSUMER', name, 'txwire', 'old');
      await until(async () => (await bare.xinfo('CONSUMERS', name, 'txwire'))[0][5] > 100);
    };
    const lose = (name) => until(() => bare.xtrim(name, 'MAXLEN', 0));
    assert.match(await missing(redis(url), lose, before), /Its sender has been asked for them/);
  });

  describe('wrapEntries', () => {
    let app: Awaited<ReturnType<typeof startBus>>;
    let bare: Redis;
    let name: string;
    const read = (from: string) => bare.xreadgroup('GROUP', 'old', 'me', 'STREAMS', name, from);

    beforeEach(async () => {
      const { url } = await sharedServer('redis');
      [app, bare, name] = [await startBus(redis(url)), bareClient(url), uniqueName('loop')];
      await bare.xgroup('CREATE', name, 'old', '0', 'MKSTREAM');
    });

    it('handles each entry once, however often and in whichever form the loop reads it', async () => {
      const handle = await wrapEntries(app.bus, name, app.record);
      await bare.xadd(name, '*', 'id', '7');
      await bare.xadd(name, '*', 'id', '7');
      await app.bus.transaction((tx) => {
        tx.send(name, 1);
        tx.send(name, 2);
      });
      await until(async () => (await bare.xlen(name)) === 4);
      const ids = await handle(await read('>'));
      assert.deepEqual(await handle(await bare.xreadgroupBuffer('GROUP', 'old', 'me', 'STREAMS', name, '0')), ids);
      assert.deepEqual(await handle(await bare.xrange(name, '-', '+')), ids);
      assert.equal(await bare.xack(name, 'old', ...ids), 4);
      assert.deepEqual([await handle(await read('>')), await handle(await read('0'))], [[], []]);
      await until(async () => (await app.effects()).length >= 4);
      assert.deepEqual((await app.effects()).sort(), [1, 2, { id: '7' }, { id: '7' }]);
    });

    it('holds an entry whose bytes the client may have replaced, unless its check shows that it did not', async () => {
      const bytes = Buffer.from([0xc8, 0xff]);
      const handle = await wrapEntries(app.bus, name, app.record);
      await bare.xadd(name, '*', 'account', bytes);
      await bare.xadd(name, '*', 'body', bytes, 'content-type', 'text/plain', 'txw-id', 'unchecked');
      await app.bus.send(name, bytes);
      await app.bus.send(name, 'sent \ufffd');
      await until(async () => (await bare.xlen(name)) === 4);
      assert.equal((await handle(await read('>'))).length, 4);
      await bare.xadd(name, '*', 'account', 'read \ufffd');
      await handle(await bare.xreadgroupBuffer('GROUP', 'old', 'me', 'STREAMS', name, '>'));
      await until(async () => (await app.effects()).length >= 2);
      assert.deepEqual(new Set(await app.effects()), new Set(['sent \ufffd', { account: 'read \ufffd' }]));
      // An entry from the millisecond in which the loop began counts as a redelivery, and is held as waiting first.
      await until(async () => (await app.bus.held.list({ reason: 'waiting' })).length === 0);
      const items = await app.bus.held.list({ reason: 'unreadable' });
      assert.deepEqual(
        items.map(({ error }) => /xreadgroupBuffer/.test(String(error))),
        [true, true, true],
      );
    });

    it('takes an entry for a redelivery unless it was added since this process began to read', async () => {
      const seen = [];
      const intake = async () => ({ accept: async ({ redelivered }) => seen.push(redelivered) });
      const before = Date.now();
      const handle = await wrapEntries({ intake }, name, app.record);
      const opened = Date.now();
      await handle([before - 1, opened + 1, opened + 3_600_000].map((time) => [`${time}-0`, ['a', '1']]));
      assert.deepEqual(seen, [true, false, true]);
    });

    it('reports a trimmed pending entry, and lets the loop acknowledge it', async () => {
      const codes: string[] = [];
      const handle = await wrapEntries(app.bus, name, app.record, { onLoss: (error) => codes.push(error.code) });
      const id = await bare.xadd(name, '*', 'a', '1');
      await read('>');
      await bare.xtrim(name, 'MAXLEN', 0);
      assert.deepEqual([await handle(await read('0')), codes], [[id], ['BROKER_LOST_DATA']]);
    });

    it('refuses a misspelt option, a reply for two streams, and entries after the bus has closed', async () => {
      await assert.rejects(wrapEntries(app.bus, name, app.record, { bodyFeild: 'a' } as object), /bodyFeild/);
      const handle = await wrapEntries(app.bus, name, app.record);
      const entries = [['1-1', ['a', '1']]];
      await assert.rejects(handle(['a', 'b'].map((stream) => [stream, entries])), { code: 'INVALID_MESSAGE' });
      await app.bus.close();
      await assert.rejects(handle(entries), { code: 'CLOSED' });
    });
  });
});
