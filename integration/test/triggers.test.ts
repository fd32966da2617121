import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tempFolder } from '@txwire/testing';
import { plainConsumer, plainQueue } from '../support/plain.ts';
import { eventually, latch, lines, sendEach } from '../support/scene.ts';
import { scenes } from '../support/scenes.ts';
import { ANY_BROKER, BROKERS } from '../support/wiring.ts';
import { Replica } from './requests/replica.ts';

const STORES = ['nats+sqlite', 'redis+redis'] as const;
const note = { module: 'note' };

scenes('triggers', (test) => {
  test('a killed service leaves each module and send effect once', BROKERS, async (scene) => {
    const { path } = scene.own(await tempFolder());
    const [copies, bodies] = [scene.name('copies'), lines('k', 1, 9)];
    const audit = await scene.bus('audit');
    await audit.subscribe(copies, ({ body }, tx) => scene.note(tx, body, 'audit'));
    const billing = await scene.bus('billing');
    const rules = [{ run: { program: 'log', args: ['{body}'] } }, { run: note }, { run: { send: copies } }];
    await billing.triggers.put({ name: 't', destination: scene.to, rules });
    await billing.subscribe(scene.to, ({ body }, tx) => scene.note(tx, `app${body}`));
    await Replica.pair(scene, 'billing', new URL('triggers/main.ts', import.meta.url), path);
    await sendEach(await scene.bus('shop'), scene.to, bodies);

    await scene.expectByKey([...bodies, ...lines('appk', 1, 9)]);
    assert.deepEqual(await scene.book('audit'), bodies);
    assert.deepEqual((await readdir(path)).sort(), ['after a commit', 'before a commit', 'in a module', 'programs']);
    const runs = (await readFile(join(path, 'programs'), 'utf8')).trim().split('\n');
    assert.ok(runs.length > bodies.length);
    assert.deepEqual(
      [...new Set(runs)].map((line) => line.split(' ')[0]),
      bodies,
    );
  });

  for (const mode of ['serial', 'concurrent']) {
    test(`peek, stop and consume in ${mode} mode, on two replicas`, [...ANY_BROKER, ...STORES], async (scene) => {
      const rules = [
        { when: 'body.endsWith("2")', run: { module: 'take' }, consume: true },
        { when: 'body.endsWith("3")', run: { module: 'halt' }, stop: true },
        { run: { module: 'peek' } },
      ];
      const noting = (name) => [name, ({ body }, tx) => scene.note(tx, name + body)];
      const modules = Object.fromEntries(['take', 'halt', 'peek'].map(noting));
      for (const billing of [await scene.billing(), await scene.billing()]) {
        await billing.triggers.put({ name: 't', destination: scene.to, mode, rules });
        await billing.triggers.start({ modules });
      }
      await sendEach(await scene.bus('shop'), scene.to, lines('k', 1, 4));
      await scene.expectByKey(['peekk:1', 'takek:2', 'haltk:3', 'peekk:4', 'k:1', 'k:3', 'k:4']);
    });
  }

  test('serial mode runs one at a time, in order, through a retry and a handover', BROKERS, async (scene) => {
    let [running, most] = [0, 0];
    async function slow(message, tx) {
      most = Math.max(most, ++running);
      await scene.noteBody(message, tx).finally(() => running--);
      if (message.body === 5 && message.attempt === 1) throw new Error('not yet');
    }
    const services = [];
    for (const billing of [await scene.bus('billing'), await scene.bus('billing')]) {
      await billing.triggers.put({
        name: 't',
        destination: scene.to,
        mode: 'serial',
        rules: [{ run: note, consume: true }],
      });
      services.push(await billing.triggers.start({ modules: { note: slow } }));
    }
    const shop = await scene.bus('shop');
    const bodies = Array.from({ length: 30 }, (_, index) => index);
    for (const body of bodies) await shop.send(scene.to, body);
    await scene.noted(8);
    await services[0].close();
    await shop.send(scene.to, 30);
    await scene.expect([...bodies, 30]);
    assert.equal(most, 1);
  });

  test("concurrent mode overlaps, and forwards the rest of a plain producer's messages", BROKERS, async (scene) => {
    const [queue, forward] = [await plainQueue(scene), scene.name('rest')];
    const rest = await plainConsumer(scene, forward);
    const billing = await scene.bus('billing');
    const [entered, together] = [new Set(), latch()];
    async function meet(message, tx) {
      if (entered.add(message.id).size === 3) together.open();
      await together.passed;
      await scene.note(tx, 'urgent');
    }
    const rules = [{ when: 'body.urgent', run: { module: 'meet' }, consume: true }];
    await billing.triggers.put({ name: 't', destination: scene.to, concurrency: 3, forward, rules });
    await billing.triggers.start({ modules: { meet } });
    // The bodies differ, because equal messages with no id share a ledger row, and so take turns.
    for (const n of [0, 1, 2, 3]) await queue.publish(n === 1 ? { n } : { n, urgent: true });
    await scene.expect(['urgent', 'urgent', 'urgent']);
    await eventually(() => rest.length > 0);
    assert.deepEqual(
      rest.map(({ text }) => text),
      ['{"n":1}'],
    );
  });
});
