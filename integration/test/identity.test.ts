import assert from 'node:assert/strict';
import { bareClient } from '../support/bare.ts';
import { eventually } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { BROKERS } from '../support/wiring.ts';

/** `shop` sends these on one key to a queue that a plain service reads. That service sends on to `billing`. */
async function serviceBetween(scene, bodies, together = false) {
  const [bare, billing, shop] = await Promise.all([bareClient(scene), scene.bus('billing'), scene.bus('shop')]);
  const orders = scene.name('orders');
  for (const name of [orders, scene.to]) await bare.create?.(name);
  await billing.subscribe(scene.to, ({ body }, tx) => scene.note(tx, body.line));
  const send = (tx, line) => tx.send(orders, { line }, { key: 'k' });
  if (together) await shop.transaction((tx) => Promise.all(bodies.map((line) => send(tx, line))));
  else for (const line of bodies) await send(shop, line);
  const read = await bare.take(orders, bodies.length);
  const copy = (index, { id, line }) => bare.copy(scene.to, read[index], { id, body: line && { line } });
  return { copy, billing };
}

scenes('a plain service that copies headers', (test) => {
  test('has all three handled that it makes of one, with ids of their own', BROKERS, async (scene) => {
    const { copy } = await serviceBetween(scene, ['order']);
    for (const line of ['a', 'b', 'c']) await copy(0, { id: `own-${line}`, line });
    for (const id of ['own-d', 'own-e']) await copy(0, { id });
    await scene.expectByKey(['a', 'b', 'c', 'order', 'order']);
  });

  test('has all three handled that it makes of one, with no ids', BROKERS, async (scene) => {
    const { copy } = await serviceBetween(scene, ['order']);
    for (const line of ['a', 'b', 'b']) await copy(0, { id: null, line });
    await scene.expectByKey(['a', 'b', 'b']);
  });

  test('has other bodies under the same id handled, each once', BROKERS, async (scene) => {
    const { copy } = await serviceBetween(scene, ['order']);
    for (const line of ['a', 'b', 'a', 'c']) await copy(0, { line });
    await scene.expectByKey(['a', 'b', 'c']);
  });

  for (const [what, together, id] of [
    ['transactions, giving ids of its own', false, (index) => `own-${index}`],
    ['messages of a transaction, giving no ids', true, () => null],
  ]) {
    test(`blocks no key when it drops one of three ${what}`, BROKERS, async (scene) => {
      const { copy } = await serviceBetween(scene, ['a', 'b', 'c'], together);
      for (const index of [0, 2]) await copy(index, { id: id(index) });
      await scene.expectByKey(['a', 'c']);
      assert.deepEqual(scene.events.gap, []);
    });
  }

  test('is only a path if it changes nothing: order holds, and repeats are refused', BROKERS, async (scene) => {
    const { copy } = await serviceBetween(scene, ['a', 'b', 'c']);
    for (const index of [2, 1, 0, 1]) await copy(index, {});
    await scene.expect(['a', 'b', 'c']);
  });
});

scenes("a plain producer's ids", (test) => {
  const json = (value) => Buffer.from(JSON.stringify(value));

  test('are those of a CloudEvent, in any case, escaped or not, and in either mode', ['nats'], async (scene) => {
    const bare = await bareClient(scene);
    await bare.create(scene.to);
    await scene.billing();
    const event = { specversion: '1.0', type: 'paid', source: '/till', id: '2' };
    for (const [body, headers] of [
      ['first', { 'Ce-Id': 'é 1', 'Ce-Source': '/till' }],
      ['first', { 'Ce-Id': 'é 1', 'Ce-Source': '/till' }],
      ['first', { 'ce-id': '%C3%A9%201', 'CE-SOURCE': '/till' }],
      ['other case', { 'Ce-Id': 'É 1', 'Ce-Source': '/till' }],
      ['no id', { 'ce-id': '', 'ce-source': '/till' }],
      ['no id', { 'ce-id': '', 'ce-source': '/till' }],
      [event, {}],
      [event, { 'CONTENT-TYPE': 'Application/CloudEvents+JSON' }],
    ])
      await bare.put(scene.to, { data: json(body), headers });
    await scene.noted(5);
    await scene.settled();
    const book = (await scene.book()).map((body) => body.type ?? body);
    assert.deepEqual(book.sort(), ['first', 'no id', 'no id', 'other case', 'paid']);
  });

  test('stay apart when they are bytes', ['rabbitmq', 'redis'], async (scene) => {
    const bare = await bareClient(scene);
    await scene.billing({ destinations: { [scene.to]: { plain: { id: ({ headers }) => headers.ref } } } });
    for (const byte of [0xfe, 0xff, 0xfe]) {
      const [ref, content] = [Buffer.from([byte]), json(`paid ${byte}`)];
      const fields = Object.entries({ body: content, ref });
      await bare.put(scene.to, scene.kind === 'redis' ? fields : { content, properties: { headers: { ref } } });
    }
    await scene.expectByKey(['paid 254', 'paid 255']);
  });

  test('are held if reading has rounded or replaced part of them', ['rabbitmq'], async (scene) => {
    const bare = await bareClient(scene);
    const plain = { id: ({ bytes, id }) => id ?? JSON.parse(bytes).ref, decode: 'bytes' };
    const billing = await scene.billing({ destinations: { [scene.to]: { plain } } });
    for (const ref of ['9007199254740992', '9007199254740993', '{"a":1}', '{"a":2}'])
      await bare.put(scene.to, { content: Buffer.from(`{"ref":${ref}}`), properties: {} });
    await bare.put(scene.to, { content: json(1), properties: { messageId: 'order-\ufffd' } });
    await eventually(async () => (await billing.held.list({ reason: 'unreadable' })).length === 5);
    assert.deepEqual(await scene.book(), []);
  });

  test('are txw-id for a producer in another language, whatever id its client adds', ['rabbitmq'], async (scene) => {
    const bare = await bareClient(scene);
    await scene.billing();
    for (const [index, id] of ['a', 'a', 'b'].entries())
      await bare.put(scene.to, { content: json(id), properties: { messageId: `${index}`, headers: { 'txw-id': id } } });
    await scene.expectByKey(['a', 'b']);
  });
});
