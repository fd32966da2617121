// Bundled as an ES module that has no `require`. The error comes from a second copy of txwire, outside the bundle.
import { createRequire } from 'node:module';
import { memoryBroker, txwire } from '@txwire/core';
import { sqlite } from '@txwire/store-sqlite';

const { PermanentError } = createRequire(import.meta.url)('@txwire/core');
const bus = await txwire({ name: 'shop', store: sqlite(':memory:'), broker: memoryBroker() });
const failed = new Promise((resolve) => bus.on('held', resolve));
await bus.subscribe('billing', () => {
  throw new PermanentError('No such account');
});
await bus.send('billing', { cents: 900 });
await failed;
const [{ reason, attempts }] = await bus.held.list();
console.log(JSON.stringify({ reason, attempts }));
await bus.close();
