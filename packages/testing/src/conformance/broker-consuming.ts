import assert from 'node:assert/strict';
import { type Delivery, hasCode } from '@txwire/core/adapter';
import { type Check, numbered } from './broker-rig.ts';

function brokerIds(deliveries: readonly Delivery[]): Record<string, string | undefined> {
  return Object.fromEntries(deliveries.map((delivery) => [delivery.message.id, delivery.brokerId]));
}

export const consumingChecks: readonly Check[] = [
  {
    title: 'delivers to a consumer that was waiting, as a first delivery',
    async run(rig) {
      const inbox = await rig.consume(rig.open(), { ack: false });
      await rig.send(rig.open(), ['hello']);
      const [delivery] = await inbox.take(1);
      assert.deepEqual(inbox.texts, ['hello']);
      assert.equal(delivery?.redelivered, false);
      assert.ok(!delivery.revoked);
    },
  },
  {
    title: 'gives each message to one of the competing consumers',
    async run(rig) {
      const link = rig.open();
      const options = { ack: false, prefetch: 10 };
      const inboxes = await Promise.all([rig.consume(link, options), rig.consume(rig.open(), options)]);
      await rig.send(link, numbered(20));
      await Promise.all(inboxes.map((inbox) => inbox.take(10)));
      assert.deepEqual(inboxes.flatMap((inbox) => inbox.texts).sort(), numbered(20));
    },
  },
  {
    title: 'gives every group every message, and keeps them while a group is away',
    needs: 'fanOut',
    async run(rig) {
      const link = await rig.openFanOut(['audit', 'search']);
      const own = await rig.consume(link);
      const audit = [await rig.consume(link, { group: 'audit' }), await rig.consume(link, { group: 'audit' })];
      await (await rig.consume(link, { group: 'search' })).consumer.close();
      await rig.send(link, numbered(20));
      await own.take(20);
      const audited = () => audit.flatMap((inbox) => inbox.texts).sort();
      await rig.until(() => audited().length >= 20, 'the audit group to get 20 messages');
      await rig.backlogBecomes(link, 0, 'audit');
      await rig.backlogBecomes(link, 20, 'search');
      const search = await rig.consume(link, { group: 'search' });
      await search.take(20);
      for (const texts of [own.texts, audited(), search.texts]) assert.deepEqual(texts.toSorted(), numbered(20));
    },
  },
  {
    title: 'serves a group on a default route, or says UNSUPPORTED at once',
    async run(rig) {
      const link = rig.open();
      const own = await rig.consume(link);
      const inboxes = [own];
      try {
        inboxes.push(rig.listen(link, { group: 'audit' }));
      } catch (error) {
        assert.ok(hasCode(error, 'UNSUPPORTED'), error as Error);
      }
      await inboxes[1]?.consumer.ready;
      await rig.send(link, numbered(4));
      for (const inbox of inboxes) await inbox.take(4);
      for (const inbox of inboxes) assert.deepEqual(inbox.texts.toSorted(), numbered(4));
    },
  },
  {
    title: "counts a queue's consumers on every link, if it counts them at all",
    async run(rig) {
      const [link, other] = [rig.open(), rig.open()];
      if (!link.consumers) return;
      const becomes = (count: number) =>
        rig.until(async () => (await link.consumers?.(rig.destination, undefined)) === count, `${count} consumers`);
      await becomes(0);
      const own = await rig.consume(link);
      await rig.consume(other);
      await rig.consume(other, { destination: `${rig.destination}_other` });
      await becomes(2);
      await other.close();
      await becomes(1);
      await own.consumer.close();
      await becomes(0);
    },
  },
  {
    title: 'keeps to the prefetch, and frees one place for each acknowledgement',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, numbered(10));
      const inbox = await rig.consume(link, { ack: false, prefetch: 3 });
      const [, second] = await inbox.take(3);
      await rig.lull(link);
      assert.equal(inbox.deliveries.length, 3);
      second?.ack();
      second?.ack();
      await inbox.take(4);
      await rig.lull(link);
      assert.deepEqual(inbox.texts.toSorted(), numbered(4));
    },
  },
  {
    title: 'resizes the prefetch both ways with no redelivery',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, numbered(8));
      const inbox = await rig.consume(link, { ack: false, prefetch: 2 });
      await inbox.take(2);
      inbox.consumer.resize(8);
      const deliveries = await inbox.take(8);
      inbox.consumer.resize(1);
      await rig.lull(link);
      for (const delivery of deliveries) delivery.ack();
      await rig.backlogBecomes(link, 0);
      await rig.send(link, numbered(5, 'n'));
      await inbox.take(9);
      await rig.lull(link);
      assert.deepEqual(inbox.texts.toSorted(), [...numbered(8), ...numbered(1, 'n')]);
      assert.ok(inbox.deliveries.every((delivery) => !delivery.redelivered));
    },
  },
  {
    title: 'ends deliveries on stop, and still takes acknowledgements',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, ['early']);
      const first = await rig.consume(link, { ack: false });
      const [early] = await first.take(1);
      await first.consumer.stop();
      await rig.send(link, ['late']);
      await rig.lull(link);
      early?.ack();
      await first.consumer.close();
      const second = await rig.consume(link, { sole: true });
      await second.take(1);
      await rig.lull(link);
      assert.deepEqual([first.texts, second.texts], [['early'], ['late']]);
    },
  },
  {
    title: 'hands unacknowledged deliveries to a running consumer on close, marked as redelivered',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, numbered(4));
      const first = await rig.consume(link, { ack: false });
      const deliveries = await first.take(4);
      const other = rig.open();
      const second = await rig.consume(other);
      await rig.lull(other);
      assert.deepEqual(second.texts, [], 'a delivery left a living consumer');
      deliveries[1]?.ack();
      await first.consumer.close();
      await second.take(3);
      await rig.lull(other);
      assert.deepEqual(second.texts.toSorted(), first.texts.toSpliced(1, 1).sort());
      assert.ok(
        second.deliveries.every((delivery) => delivery.redelivered),
        'a redelivery was not marked',
      );
    },
  },
  {
    title: 'sends acknowledgements and gives the rest back when the link closes',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, ['done', 'open']);
      const [done, open] = await (await rig.consume(link, { ack: false, sole: true })).take(2);
      done?.ack();
      await link.close();
      const next = rig.open();
      const inbox = await rig.consume(next, { ack: false });
      await inbox.take(1);
      assert.doesNotThrow(() => open?.ack());
      await rig.lull(next);
      assert.deepEqual(inbox.texts, ['open']);
    },
  },
  {
    title: 'starts a sole consumer with what an earlier one left, in queue order',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, numbered(12));
      const first = await rig.consume(link, { ack: false, sole: true, prefetch: 5 });
      await first.take(5);
      await first.consumer.close();
      const second = await rig.consume(rig.open(), { sole: true, prefetch: 2 });
      await second.take(12);
      assert.deepEqual(second.texts, numbered(12));
    },
  },
  {
    title: 'gives each message a brokerId that is the same on redelivery',
    needs: 'brokerIds',
    async run(rig) {
      const link = rig.open();
      await rig.send(link, ['same', 'same', 'same']);
      const first = await rig.consume(link, { ack: false });
      const ids = brokerIds(await first.take(3));
      assert.equal(new Set(Object.values(ids).filter(Boolean)).size, 3);
      await first.consumer.close();
      assert.deepEqual(brokerIds(await (await rig.consume(link)).take(3)), ids);
    },
  },
  {
    title: 'tails new messages without taking them, until aborted',
    needs: 'fanOut',
    async run(rig) {
      const link = await rig.openFanOut([]);
      await (await rig.consume(link)).consumer.close();
      await rig.send(link, ['old']);
      const seen: string[] = [];
      const abort = new AbortController();
      const tailing = link.tail(rig.destination, ({ body }) => seen.push(body.toString()), abort.signal);
      // A tail does not say when it has begun, so send until it shows something.
      let sent = 1;
      const sendAndLook = async () => {
        await rig.send(link, ['new']);
        sent++;
        return seen.length > 0;
      };
      await Promise.race([tailing, rig.until(sendAndLook, 'the tail to show a message')]);
      abort.abort();
      await tailing;
      await rig.send(link, ['after']);
      await (await rig.consume(link)).take(sent + 1);
      assert.deepEqual(new Set(seen), new Set(['new']));
    },
  },
];
