const { testbed } = require('@txwire/testing');

for (const [title, scenario] of Object.entries(require('./scenarios.js'))) test(title, scenario, 60_000);

test('starts servers of its own', async () => {
  const bed = await testbed({ broker: 'redis', store: 'postgres' });
  try {
    const bus = await bed.bus('shop');
    const bodies = [];
    await bus.subscribe('billing', ({ body }) => void bodies.push(body));
    await bus.send('billing', { cents: 900 });
    await bed.settled();
    expect(bodies).toStrictEqual([{ cents: 900 }]);
  } finally {
    await bed.close();
  }
}, 60_000);

test('says what to install for a store that is missing', async () => {
  const advice = 'npm install -D @txwire/store-sqlite better-sqlite3';
  await expect(testbed({ store: 'sqlite' })).rejects.toThrow(advice);
});
