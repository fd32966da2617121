import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import type { Link, Signals } from '@txwire/core/adapter';
import type { Check, Rig } from './broker-rig.ts';

function signalsOf(link: Link): Signals {
  assert.ok(link.signals, 'the link has no signals: skip the checks whose title holds "signal"');
  return link.signals;
}

/** Resolves once signals reach the listener. */
async function hear(rig: Rig, link: Link, topic: string) {
  const heard = { texts: [] as string[], listenings: 0 };
  const stop = signalsOf(link).listen(topic, {
    onSignal: (text) => void heard.texts.push(text),
    onListening: () => void heard.listenings++,
  });
  await rig.until(() => heard.listenings > 0, 'onListening');
  const gets = (text: string) => rig.until(() => heard.texts.includes(text), 'a signal');
  return Object.assign(heard, { stop, gets });
}

export const signalChecks: readonly Check[] = [
  {
    title: 'brings a signal to every listener of its topic, its sender included, and to no other',
    async run(rig) {
      const [sender, other, topic, otherTopic] = [rig.open(), rig.open(), randomUUID(), randomUUID()];
      const listeners = await Promise.all([sender, other, other].map((link) => hear(rig, link, topic)));
      const bystander = await hear(rig, other, otherTopic);
      const largest = 'é'.repeat(32 * 1024);
      signalsOf(sender).send(topic, largest);
      for (const listener of listeners) await listener.gets(largest);
      signalsOf(sender).send(otherTopic, 'other');
      await bystander.gets('other');
      assert.deepEqual(
        [...listeners, bystander].map(({ texts }) => texts.length),
        [1, 1, 1, 1],
      );
    },
  },
  {
    title: 'brings no signal to a listener that has stopped, and goes on serving the others',
    async run(rig) {
      const [link, topic] = [rig.open(), randomUUID()];
      const [stopped, staying] = await Promise.all([hear(rig, link, topic), hear(rig, link, topic)]);
      stopped.stop();
      signalsOf(link).send(topic, 'one');
      await staying.gets('one');
      staying.stop();
      const later = await hear(rig, link, topic);
      signalsOf(link).send(topic, 'two');
      await later.gets('two');
      assert.deepEqual([stopped.texts, staying.texts, later.texts], [[], ['one'], ['two']]);
    },
  },
  {
    title: 'puts no signal in a destination',
    async run(rig) {
      const link = rig.open();
      const inbox = await rig.consume(link);
      const listener = await hear(rig, link, rig.destination);
      signalsOf(link).send(rig.destination, 'signal');
      await listener.gets('signal');
      await rig.send(link, ['message']);
      await inbox.take(1);
      assert.deepEqual([inbox.texts, listener.texts], [['message'], ['signal']]);
    },
  },
  {
    title: 'drops signals in an outage, listens again after it, and leaves no connection for them after close',
    needs: 'server',
    async run(rig) {
      const [{ link, proxy }, topic] = [await rig.openProxied(), randomUUID()];
      const [listener, witness] = await Promise.all([hear(rig, link, topic), hear(rig, rig.open(), topic)]);
      signalsOf(link).send(topic, 'before');
      await Promise.all([listener.gets('before'), witness.gets('before')]);
      const { listenings } = listener;
      proxy.cut();
      await assert.rejects(link.ping());
      signalsOf(link).send(topic, 'during');
      await assert.rejects(link.ping());
      proxy.restore();
      await rig.until(() => listener.listenings > listenings, 'onListening after the outage');
      await rig.until(() => link.ping().then(() => true), 'an answer');
      signalsOf(link).send(topic, 'after');
      await Promise.all([listener.gets('after'), witness.gets('after')]);
      assert.deepEqual(witness.texts, ['before', 'after']);
      await link.close();
      signalsOf(link).send(topic, 'closed');
      await rig.until(() => proxy.connections === 0, 'its connections to end');
    },
  },
];
