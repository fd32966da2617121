import assert from 'node:assert/strict';
import { memoryBroker, txwire } from '@txwire/core';
import { postgres } from '@txwire/store-postgres';
import { sharedServer, uniqueName, until } from '@txwire/testing';
import { cleanups, sql } from '../../../packages/store-postgres/test/support.ts';
import { ORMS, RAW } from './orm-fixtures.ts';

describe("a send after an ORM's savepoint", () => {
  const later = cleanups();

  for (const [name, setUp] of Object.entries(ORMS)) {
    describe(name, () => {
      let app, url;
      before(async () => {
        ({ url } = await sharedServer('postgres'));
        app = await setUp(url);
      });
      after(() => app?.close());

      const ways = {
        transaction: (bus, work) => bus.transaction(work),
        join: (bus, work) => app.transaction((handle) => bus.join(handle, work)),
      };

      async function sentBy(way, work) {
        const store = postgres(url, { schema: uniqueName('s'), orm: app.orm });
        const bus = await txwire({ name: 'shop', store, broker: memoryBroker() });
        later(() => bus.close());
        const bodies = [];
        await bus.subscribe('out', ({ body }) => bodies.push(body));
        await ways[way](bus, (tx) => work(tx.db, (n) => void tx.send('out', n, { key: 'k' })));
        await bus.send('out', 'last', { key: 'k' });
        await until(() => bodies.at(-1) === 'last');
        return bodies.slice(0, -1);
      }

      for (const way of Object.keys(ways)) {
        it(`is undone with it in ${way}, and no other is`, async () => {
          const sent = await sentBy(way, async (db, send) => {
            const undone = (n) =>
              app.nested
                ? app.nested(db, async () => Promise.reject(send(n) ?? new Error('no'))).catch(() => {})
                : RAW[name](db, 'savepoint n')
                    .then(() => send(n))
                    .then(() => RAW[name](db, 'rollback to n'));
            send(1);
            await undone(2);
            send(3);
            await undone(4);
            send(5);
            await RAW[name](db, 'savepoint a');
            send(6);
            await RAW[name](db, 'rollback to a');
            await (app.nested ? app.nested(db, async () => send(7)) : send(7));
          });
          assert.deepEqual(sent, [1, 3, 5, 7]);
        });

        it(`needs no grant to the role that it set, in ${way}`, async () => {
          const role = uniqueName('tenant');
          await sql(url, `create role "${role}"`);
          const sent = await sentBy(way, async (db, send) => {
            await RAW[name](db, `set local role "${role}"`);
            send(`'"\\ ? $1 😀`);
          });
          assert.deepEqual(sent, [`'"\\ ? $1 😀`]);
        });
      }
    });
  }
});
