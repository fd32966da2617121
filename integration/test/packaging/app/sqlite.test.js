const { testbed } = require('@txwire/testing');

test("knows SQLite's errors", async () => {
  const bed = await testbed({ store: 'sqlite' });
  try {
    const bus = await bed.bus('shop');
    const run = (sql) => bus.transaction((tx) => void tx.db.prepare(sql).run());
    await run('create table parts (id int primary key, whole int references parts deferrable initially deferred)');
    await expect(run('insert into parts values (1, 2)')).rejects.toMatchObject({ code: 'COMMIT_REJECTED' });
  } finally {
    await bed.close();
  }
});
