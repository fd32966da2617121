import { txwire } from '@txwire/core';
import { until } from '@txwire/testing';
import { brokerAt, storeAt, TIMING } from '../../support/wiring.ts';

// A service with a small heap. It prints what became of each thing that is too large for that.
const { role, store, broker, to, held } = JSON.parse(process.argv[2]);
const bus = await txwire({
  name: store.name,
  store: await storeAt(store),
  // The default. On a busy machine one read can outlast the tests' short one, and the message would come again and again.
  broker: await brokerAt(broker, { claimAfterMs: 10_000 }),
  timing: TIMING,
});
bus.on('held', () => {});

async function send() {
  const huge = () => 'x'.repeat(100e6);
  const calls = {
    text: () => bus.send(to, huge()),
    bytes: () => bus.send(to, Buffer.alloc(100e6)),
    json: () => bus.send(to, { text: huge() }),
    'many items': () => bus.send(to, new Array(100_000).fill({ text: 'x'.repeat(1000) })),
    'many numbers': () => bus.send(to, new Array(5000).fill(new Array(1000).fill(Math.PI))),
    escapes: () => bus.send(to, { text: '\0'.repeat(10e6) }),
    header: () => bus.send(to, 1, { headers: { large: huge() } }),
    'header name': () => bus.send(to, 1, { headers: { ['x'.repeat(1e6)]: 'a' } }),
    native: () => bus.send(to, 1, { native: { fields: { large: huge() } } }),
    key: () => bus.send(to, 1, { key: huge() }),
    id: () => bus.send(to, 1, { id: huge() }),
    type: () => bus.send(to, 1, { type: huge() }),
    request: () => bus.request(to, { text: huge() }),
    fingerprint: () => bus.once('a', { fingerprint: { text: huge() } }, () => 1),
    response: () => bus.once('b', {}, () => ({ text: huge() })),
  };
  const outcomes = {};
  for (const [name, call] of Object.entries(calls)) {
    outcomes[name] = await call().then(
      () => 'sent',
      ({ code, message }) => `${code}: ${message}`,
    );
  }
  return outcomes;
}

async function receive() {
  const bodies = [];
  await bus.subscribe(to, ({ body }) => bodies.push(body));
  const unreadable = () => bus.held.list({ reason: 'unreadable' });
  await until(async () => bodies.length > 0 && (await unreadable()).length === held, { timeoutMs: 60_000 });
  return bodies;
}

console.log(JSON.stringify(await { send, receive }[role]()));
await bus.close();
