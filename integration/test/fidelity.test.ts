import assert from 'node:assert/strict';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { bridge } from '@txwire/core';
import { bareClient } from '../support/bare.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { BROKERS, storeAt, TIMING } from '../support/wiring.ts';

const BYTES = Buffer.from([0xc8, 0xff]);
const ACCOUNT = '{"account":9007199254740993}';
const isOwn = (name) => /^(txw-|txwire-id$|Txwire-Id$|Nats-Msg-Id$)/.test(name);
const theirs = (headers) => Object.fromEntries(Object.entries(headers).filter(([name]) => !isOwn(name)));
const buffers = (pairs) => pairs.map((pair) => pair.map((item) => Buffer.from(item)));

/** For each broker: awkward messages, and what of a message must not change. */
const AWKWARD = {
  rabbitmq: {
    messages: [
      {
        content: gzipSync('{"a":1}'),
        properties: {
          messageId: 'order-1',
          type: 'paid',
          contentType: 'application/json',
          contentEncoding: 'gzip',
          correlationId: 'c',
          replyTo: 'me',
          priority: 0,
          timestamp: 1_700_000_000,
          appId: 'till',
          expiration: '600000',
          headers: {
            zero: 0,
            nothing: null,
            no: false,
            bytes: BYTES,
            'a:b': 'colon',
            'a%3Ab': 'percent',
            'c d': ' spaced\n',
            empty: '',
            fraction: 1.5,
            at: { '!': 'timestamp', value: 5 },
            table: { list: [1, BYTES, { deep: null }] },
            'Nats-Msg-Id-Like': 'Nats-Rollup: all',
            'Content-Type': 'mine',
            'ce-id': '1',
            'ce-source': '/till',
          },
        },
      },
    ],
    view({ content, properties }) {
      const { deliveryMode: _, headers, ...rest } = properties;
      return { content, headers: theirs(headers), ...JSON.parse(JSON.stringify(rest)) };
    },
  },
  nats: {
    messages: [{ data: BYTES, headers: { tag: ['a', 'b, c'], 'a/b': ['slash'], empty: [''], CC: ['other'] } }],
    view: ({ data, headers }) => ({ data, headers: theirs(headers) }),
  },
  redis: {
    messages: [
      buffers([
        ['tag', 'a'],
        ['body', BYTES],
        ['tag', ''],
        [BYTES, BYTES],
        ['header:x', 'base64:AA=='],
      ]),
      buffers([
        ['2', 'two'],
        ['type', 'paid'],
        ['1', BYTES],
      ]),
    ],
    // An entry with no body field gains one after its own.
    view: (pairs) => pairs.slice(0, String(pairs[0][0]) === 'tag' ? 5 : 3),
  },
  bullmq: {
    messages: [
      {
        name: 'paid',
        text: '{ "account": 9007199254740993, "cents": 1.50 }',
        opts: { priority: 3, attempts: 4, backoff: { type: 'exponential', delay: 50 }, removeOnFail: 7 },
      },
    ],
    view: ({ name, text, opts: { priority, attempts, backoff, removeOnFail } }) => [
      [name, text],
      [priority, attempts, backoff, removeOnFail],
    ],
  },
};

async function putAwkward(scene) {
  const bare = await bareClient(scene);
  const [source, { messages, view }] = [scene.name('source'), AWKWARD[scene.kind]];
  await bare.create?.(scene.to);
  for (const message of messages) await bare.put(source, message);
  const unchanged = async () =>
    assert.deepEqual((await bare.take(scene.to, messages.length)).map(view), messages.map(view));
  return { from: { broker: scene.broker, destination: source }, unchanged };
}

scenes('a bridge', (test) => {
  test('changes nothing between two queues of one kind', BROKERS, async (scene) => {
    const { from, unchanged } = await putAwkward(scene);
    await scene.bridge({ from, to: { broker: scene.broker, destination: scene.to } });
    await unchanged();
  });

  for (const exclusive of [false, true]) {
    test(`changes nothing by way of another kind${exclusive ? ', in packs' : ''}`, BROKERS, async (scene) => {
      const { from, unchanged } = await putAwkward(scene);
      const between = { broker: await scene.otherBroker(), destination: scene.name('between') };
      await scene.bridge({ from, to: { ...between, exclusive } });
      const back = { from: between, to: { broker: scene.broker, destination: scene.to } };
      const { name } = await scene.store('back');
      scene.own(await bridge({ ...back, name, store: await storeAt(await scene.store('back')), timing: TIMING }));
      await unchanged();
    });
  }

  test("gives a handler on another kind the producer's headers, properties and body", ['rabbitmq'], async (scene) => {
    const { from } = await putAwkward(scene);
    const broker = await scene.otherBroker();
    await scene.bridge({ from, to: { broker, destination: scene.to } });
    const got = [];
    await (await scene.bus('billing', { broker })).subscribe(scene.to, (message) => got.push(message));
    const { body, headers, native } = await eventually(() => got[0]);
    assert.deepEqual(Object.keys(headers).sort(), Object.keys(AWKWARD.rabbitmq.messages[0].properties.headers).sort());
    assert.deepEqual(
      [body, headers['a:b'], headers['a%3Ab'], headers.bytes, native.source.system, native.source.replyTo],
      [{ a: 1 }, 'colon', 'percent', 'base64:yP8=', 'rabbitmq', 'me'],
    );
  });

  test('does not let a header route or drop a message a second time', ['rabbitmq'], async (scene) => {
    const bare = await bareClient(scene);
    const source = scene.name('source');
    const broker = await scene.otherBroker();
    for (const body of ['a', 'b'])
      await bare.put(source, { content: Buffer.from(`"${body}"`), properties: { headers: { 'Nats-Msg-Id': 'same' } } });
    await scene.bridge({ from: { broker: scene.broker, destination: source }, to: { broker, destination: scene.to } });
    await scene.billing({ broker });
    await scene.expectByKey(['a', 'b']);
  });
});

/** A plain producer's message, with what it declares where that broker's users put it. */
function declared(kind, content, contentType, encoding) {
  const headers = JSON.parse(JSON.stringify({ 'content-type': contentType, 'content-encoding': encoding }));
  if (kind === 'rabbitmq') return { content, properties: { contentType, contentEncoding: encoding } };
  if (kind === 'bullmq') return { text: content };
  return kind === 'nats' ? { data: content, headers } : Object.entries({ body: content, ...headers });
}

async function heldBytes(bus, count) {
  await eventually(async () => (await bus.held.list({ reason: 'unreadable' })).length >= count);
  const rows = await Promise.all((await bus.held.list()).map(({ id }) => bus.held.get(id)));
  return rows.map(({ parts }) => parts[0].bytes).sort(Buffer.compare);
}

scenes("a plain producer's body", (test) => {
  test('is held if a number in it would change', BROKERS, async (scene) => {
    const bare = await bareClient(scene);
    const fine = '[19.99, 1.10, 0.10000000000000001, 9007199254740991, "9007199254740993"]';
    for (const text of [ACCOUNT, fine]) await bare.put(scene.to, declared(scene.kind, Buffer.from(text)));
    const billing = await scene.billing();
    await scene.expect([JSON.parse(fine)]);
    assert.deepEqual(await heldBytes(billing, 1), [Buffer.from(ACCOUNT)]);
  });

  test('is read in the charset and encoding that it declares', ['rabbitmq', 'redis', 'nats'], async (scene) => {
    const bare = await bareClient(scene);
    const readable = [
      ['Hi', Buffer.from('48006900', 'hex'), 'text/plain; charset=utf-16le'],
      ['Java', Buffer.from('\ufeffJava', 'utf16le').swap16(), 'text/plain; charset=UTF-16'],
      ['€9', Buffer.from([0x80, 0x39]), 'text/plain; charset="windows-1252"'],
      ['marked', Buffer.from('\ufeffmarked'), 'text/plain; charset=utf-8'],
      ['wide', Buffer.from('\ufeff"wide"', 'utf16le'), 'application/json; charset=utf-16le'],
      ['gzip', gzipSync('\ufeff"gzip"'), 'application/json', 'gzip'],
      ['deflate', deflateSync('deflate'), 'text/plain', 'deflate'],
      ['br', brotliCompressSync('"br"'), undefined, 'br'],
      ['celery', Buffer.from('"celery"'), 'application/json', 'utf-8'],
    ];
    const unreadable = [
      [Buffer.from([0x48, 0, 0x69]), 'text/plain; charset=utf-16le'],
      [Buffer.from('a'), 'text/plain; charset=ebcdic'],
      [Buffer.from('b'), 'text/plain', 'snappy'],
      [Buffer.from('c'), 'text/plain', 'gzip'],
      [gzipSync(ACCOUNT), 'application/json', 'gzip'],
      [gzipSync(Buffer.alloc(17 * 2 ** 20, 'x')), 'text/plain', 'gzip'],
    ];
    for (const message of [...readable.map(([, ...rest]) => rest), ...unreadable])
      await bare.put(scene.to, declared(scene.kind, ...message));
    const billing = await scene.billing();
    await scene.expectByKey(readable.map(([text]) => text));
    assert.deepEqual(await heldBytes(billing, 6), unreadable.map(([bytes]) => bytes).sort(Buffer.compare));
  });

  test('keeps its encoding when a trigger sends it on', ['rabbitmq'], async (scene) => {
    const [bare, billing] = await Promise.all([bareClient(scene), scene.billing()]);
    const source = scene.name('source');
    await bare.put(source, declared('rabbitmq', gzipSync('"paid"'), 'application/json', 'gzip'));
    await billing.triggers.put({
      name: 'copy',
      destination: source,
      rules: [{ run: { send: scene.to }, consume: true }],
    });
    await billing.triggers.start();
    await scene.expect(['paid']);
  });

  test('has every value of an entry with no body field', ['redis'], async (scene) => {
    const fields = [
      ['tag', 'a'],
      ['tag', 'b'],
      ['data', BYTES],
    ];
    await (await bareClient(scene)).put(scene.to, fields);
    await scene.billing();
    await scene.expect([{ tag: ['a', 'b'], data: 'base64:yP8=' }]);
  });

  test('waits for an operator if the client has rounded one of its headers', ['rabbitmq'], async (scene) => {
    const headers = { account: { '!': 'long', value: 2 ** 60 } };
    await (await bareClient(scene)).put(scene.to, { content: Buffer.from('"paid"'), properties: { headers } });
    const billing = await scene.billing();
    const [{ id, error }] = await eventually(() => scene.events.held.length > 0 && scene.events.held);
    assert.match(error, /header "account" cannot be read exactly/);
    await billing.held.retry(id);
    await scene.expect(['paid']);
  });
});
