const { memoryBroker, txwire } = require('@txwire/core');
const { sqlite } = require('@txwire/store-sqlite');

async function main() {
  const bus = await txwire({ name: 'shop', store: sqlite('shop.db'), broker: memoryBroker() });
  const received = new Promise((resolve) => bus.subscribe('billing', ({ body }) => resolve(body)));
  await bus.send('billing', { cents: 900 });
  console.log(JSON.stringify(await received));
  await bus.close();
}

main();
