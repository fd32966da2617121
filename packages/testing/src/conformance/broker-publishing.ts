import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import type { Delivery, Outgoing, WireMessage } from '@txwire/core/adapter';
import { type Check, message, numbered, type Rig } from './broker-rig.ts';

function portable({ id, body, contentType, type, headers }: WireMessage) {
  return { id, body, contentType, type, headers: { ...headers } };
}

async function roundTrip(rig: Rig, messages: Outgoing[]): Promise<void> {
  const link = rig.open();
  for (const outgoing of messages) link.check(rig.destination, outgoing);
  await rig.send(link, messages);
  const deliveries = await (await rig.consume(link, { sole: true })).take(messages.length);
  assert.deepEqual(
    deliveries.map((delivery) => portable(delivery.message)),
    messages.map(portable),
  );
}

export const publishingChecks: readonly Check[] = [
  {
    title: 'connects in the background, says so, and answers a ping',
    async run(rig) {
      const link = rig.open();
      assert.ok(link.maxMessageBytes > 0);
      await rig.until(() => rig.observed(link).connects > 0, 'onConnect');
      await link.ping();
      assert.equal(link.routesByType(rig.destination), false);
      assert.deepEqual(rig.observed(link).errors, []);
    },
  },
  {
    title: 'carries empty, binary and non-ASCII bodies byte for byte',
    run: (rig) =>
      roundTrip(rig, [
        message(''),
        message('', { body: Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)) }),
        message('', { body: Buffer.from([0xff, 0xfe, 0]), contentType: 'application/octet-stream' }),
        message('\ufeffżółć 日本語 🙂\r\n\0', { contentType: 'text/plain; charset=utf-8' }),
        message('', { contentType: 'text/plain; charset=utf-8' }),
        message('{"cents":900,"note":"é"}', { contentType: 'application/json' }),
        message('null', { contentType: 'application/json' }),
        message('"text"', { contentType: 'application/json' }),
      ]),
  },
  {
    title: 'carries the id, type and headers as they were given',
    run: (rig) =>
      roundTrip(rig, [
        message('a', { id: 'order:42/é', type: 'invoice.créée' }),
        message('b', { id: '12345', headers: { 'txw-position': '007', 'X-Mixed-Case': 'true', empty_json: '{}' } }),
        message('c', { headers: { text: 'żółć 日本語 🙂', marks: 'a: b, "c"; 100%25 \\ +  d' } }),
        message('d', { headers: { large: 'x'.repeat(30_000) } }),
        message('e', { headers: { id: 'mine', type: 'mine', body: 'mine', data: 'mine', constructor: 'mine' } }),
      ]),
  },
  {
    title: 'carries a header named __proto__',
    run: (rig) => roundTrip(rig, [message('a', { headers: { ['__proto__']: 'mine' } })]),
  },
  {
    title: 'reports a copyId only as it was given, and ignores the original of a message from another kind of broker',
    async run(rig) {
      const link = rig.open();
      const original = { system: 'another', headers: { there: 'x' }, native: { priority: 'high' } };
      const sent = message('a', { copyId: 'é 100%:t:1', headers: { here: 'x' }, original });
      await rig.send(link, [sent]);
      const [{ message: got }] = (await (await rig.consume(link)).take(1)) as [Delivery];
      assert.deepEqual([portable(got), got.copyId ?? sent.copyId], [portable(sent), sent.copyId]);
    },
  },
  {
    title: 'keeps messages published before any consumer, after their link has closed',
    async run(rig) {
      const sender = rig.open();
      await rig.send(sender, numbered(3));
      await sender.close();
      const inbox = await rig.consume(rig.open());
      await inbox.take(3);
      assert.deepEqual(inbox.texts.toSorted(), numbered(3));
    },
  },
  {
    title: 'keeps the order within and between overlapping publishes',
    async run(rig) {
      const link = rig.open();
      const texts = numbered(600);
      const cuts = [0, 300, 301, 302, 500, 600];
      await Promise.all(cuts.slice(1).map((end, index) => rig.send(link, texts.slice(cuts[index], end))));
      const inbox = await rig.consume(link, { sole: true, prefetch: 50 });
      await inbox.take(texts.length);
      assert.deepEqual(inbox.texts, texts);
    },
  },
  {
    title: 'answers an empty publish with no results',
    async run(rig) {
      assert.deepEqual(await rig.open().publish(rig.destination, []), []);
    },
  },
  {
    title: 'keeps destinations apart',
    async run(rig) {
      const link = rig.open();
      const names = ['', '.a', '_a', '-a'].map((suffix) => rig.destination + suffix);
      for (const name of names) await rig.send(link, [name], name);
      const inboxes = await Promise.all(names.map((destination) => rig.consume(link, { destination })));
      await Promise.all(inboxes.map((inbox) => inbox.take(1)));
      await rig.lull(link);
      assert.deepEqual(
        inboxes.map((inbox) => inbox.texts),
        names.map((name) => [name]),
      );
    },
  },
  {
    title: 'delivers a deliberate resend, which has the same id and a new copyId',
    async run(rig) {
      const link = rig.open();
      const first = message('again');
      await rig.send(link, [first]);
      await rig.send(link, [{ ...first, copyId: randomUUID() }]);
      const deliveries = await (await rig.consume(link)).take(2);
      assert.deepEqual(
        deliveries.map((delivery) => delivery.message.id),
        [first.id, first.id],
      );
    },
  },
  {
    title: 'carries a large message',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, ['connected'], `${rig.destination}_first`);
      const body = randomBytes(Math.min(link.maxMessageBytes - 2048, 2 * 1024 * 1024));
      await rig.send(link, [message('', { body })]);
      const [delivery] = await (await rig.consume(link)).take(1);
      assert.ok(delivery?.message.body.equals(body), 'the body changed');
    },
  },
  {
    title: 'refuses an oversized message without harming its neighbours',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, ['first']);
      const oversized = message('', { body: Buffer.alloc(link.maxMessageBytes + 1) });
      const results = await link.publish(rig.destination, [message('before'), oversized, message('after')]);
      assert.deepEqual(
        results.map((result) => result.outcome),
        ['confirmed', 'refused', 'confirmed'],
      );
      await rig.send(link, ['last']);
      const inbox = await rig.consume(link, { sole: true });
      await inbox.take(4);
      assert.deepEqual(inbox.texts, ['first', 'before', 'after', 'last']);
    },
  },
  {
    title: 'counts the backlog, which is 0 for an unknown destination or group',
    async run(rig) {
      const link = rig.open();
      await rig.until(() => rig.observed(link).connects > 0, 'onConnect');
      assert.equal(await link.backlog(rig.destination, undefined), 0);
      assert.equal(await link.backlog(rig.destination, 'nobody'), 0);
      await rig.send(link, numbered(5));
      await rig.backlogBecomes(link, 5);
      const inbox = await rig.consume(link, { ack: false });
      for (const delivery of (await inbox.take(5)).slice(1, 3)) delivery.ack();
      await inbox.consumer.close();
      await rig.backlogBecomes(link, 3);
      await (await rig.consume(link)).take(3);
      await rig.backlogBecomes(link, 0);
    },
  },
  {
    title: 'diagnoses used and unknown destinations',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, ['kept']);
      for (const finding of await link.diagnose([rig.destination, `${rig.destination}_unknown`])) {
        assert.match(finding.severity, /^(danger|notice)$/);
        assert.ok(finding.setting && finding.problem && finding.fix, 'a finding lacks its setting, problem or fix');
      }
      await rig.backlogBecomes(link, 1);
    },
  },
  {
    title: 'closes more than once at a time, with work in flight, and then publishes nothing',
    async run(rig) {
      const link = rig.open();
      const { consumer } = await rig.consume(link, { ack: false });
      const publishing = link.publish(
        rig.destination,
        numbered(50).map((text) => message(text)),
      );
      await Promise.all([link.close(), consumer.close(), link.close(), consumer.stop(), consumer.close()]);
      assert.equal((await publishing).length, 50);
      const [late] = await link.publish(rig.destination, [message('late')]);
      assert.match(String(late?.outcome), /^(unknown|refused)$/);
    },
  },
];
