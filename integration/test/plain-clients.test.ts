import assert from 'node:assert/strict';
import { plainConsumer, plainQueue } from '../support/plain.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { BROKERS } from '../support/wiring.ts';

const QUEUES = [...BROKERS, 'quorum'] as const;

scenes('plain clients', (test) => {
  test("a bare consumer reads txwire's committed messages unchanged, and nothing else", QUEUES, async (scene) => {
    const [seen, shop] = await Promise.all([plainConsumer(scene), scene.bus('shop')]);
    const bodies = Array.from({ length: 100 }, (_, n) => ({ n, note: 'é😀' }));
    const order = (fails) =>
      shop.transaction(async (tx) => {
        for (const body of bodies)
          tx.send(scene.to, body, { id: `${fails}-${body.n}`, type: 'made', headers: { tenant: 'eu' } });
        // Long enough for the messages to travel ahead, if they could.
        await tx.db.query('select pg_sleep(0.1)');
        if (fails) throw new Error('declined');
      });
    await assert.rejects(order(true), /declined/);
    await order(false);
    await scene.settled();
    await eventually(() => seen.length >= bodies.length);
    assert.deepEqual(
      seen.map(({ text, id, type, headers }) => [text, id, type, headers.tenant]),
      bodies.map((body) => [JSON.stringify(body), `false-${body.n}`, 'made', 'eu']),
    );
  });

  test(
    "a bare producer's messages are handled once each, and equal content is not a duplicate",
    QUEUES,
    async (scene) => {
      const queue = await plainQueue(scene);
      await Promise.all([scene.billing(), scene.billing()]);
      for (const body of ['same', 'same', 'other']) await queue.publish(body);
      await scene.expectByKey(['same', 'same', 'other']);
    },
  );

  test(
    "a bare producer's repeat is known by the broker's message id",
    ['rabbitmq', 'quorum', 'redis', 'nats'],
    async (scene) => {
      const queue = await plainQueue(scene);
      await scene.billing();
      await queue.publish('first', { id: 'order-1' });
      await eventually(async () => {
        await queue.publish('first', { id: 'order-1' });
        return scene.events.duplicate.length > 0;
      });
      await queue.publish('second', { id: 'order-2' });
      await scene.expectByKey(['first', 'second']);
    },
  );

  test("a bare producer's repeats are known by an id in the body, across replicas", QUEUES, async (scene) => {
    const queue = await plainQueue(scene);
    const destinations = { [scene.to]: { plain: { id: ({ bytes }) => JSON.parse(bytes) } } };
    await Promise.all([scene.billing({ destinations }), scene.billing({ destinations })]);
    const ids = Array.from({ length: 20 }, (_, n) => `order-${n}`);
    await Promise.all(ids.flatMap((id) => [queue.publish(id), queue.publish(id)]));
    await scene.expectByKey(ids);
  });

  test(
    'a producer that sets only flags and a counter has whole transactions handled, and torn ones held',
    ['rabbitmq', 'quorum', 'redis', 'nats'],
    async (scene) => {
      const queue = await plainQueue(scene);
      const replicas = [];
      for (let replica = 0; replica < 2; replica++) {
        const billing = await scene.bus('billing', { destinations: { [scene.to]: { boundaries: 'flags' } } });
        await billing.subscribeTransactions(scene.to, (messages, tx) =>
          scene.note(tx, messages.map(({ body }) => body).join(' ')),
        );
        replicas.push(billing);
      }
      // Brackets stand for the first and last flags, and the digit is the counter.
      for (const body of '[1a 1b 1c] [2a 2b [3a] [4a 5b] [6a 6b]'.split(' ')) {
        const headers = { 'txw-counter': body.match(/\d/)[0] };
        if (body.startsWith('[')) headers['txw-first'] = '1';
        if (body.endsWith(']')) headers['txw-last'] = '1';
        await queue.publish(body, { headers });
      }
      await scene.expectByKey(['[1a 1b 1c]', '[3a]', '[6a 6b]']);
      const { held } = replicas[0];
      const torn = await Promise.all((await held.list({ reason: 'torn' })).map(({ id }) => held.get(id)));
      assert.deepEqual(torn.map(({ parts }) => parts.map(({ body }) => body).join(' ')).sort(), [
        '5b]',
        '[2a 2b',
        '[4a',
      ]);
    },
  );
});
